#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/numbers.hpp"

// SQL expressions as written, before names and types are known. The parsers throw PipelineError.
namespace graphynx {

inline constexpr std::size_t max_expression_depth = 1000;

struct Syntax {
  // An operator is a call by its symbol or keyword. `case` takes conditions and results in turn, then the
  // `else` result. A cast has its type as `text`.
  enum class Form : u8 { null, boolean, number, string, name, call, cast, try_cast, star };

  Form form = Form::null;
  std::string text = {};
  std::vector<Syntax> arguments = {};
  std::size_t depth = 1;

  bool operator==(const Syntax&) const = default;
};

// One entry of a list of columns: an expression with its name, or a selector that stands for many.
struct SelectItem {
  std::optional<Syntax> expression;
  std::string name;
  std::optional<std::string> pattern;
  std::vector<std::string> excluded;
};

struct SortItem {
  SelectItem key;
  bool descending = false;
  bool nulls_first = false;
};

Syntax parse_expression(std::string_view source);
SelectItem parse_select_item(std::string_view source);
SortItem parse_sort_item(std::string_view source);

}  // namespace graphynx
