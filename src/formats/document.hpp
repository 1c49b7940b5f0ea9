#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

// JSON or UBJSON, in which a list of numbers costs no more than its numbers. Failures throw PipelineError.
struct Document {
  // It also takes NaN and Infinity, as XGBoost and Python write them. It may be nested 32 deep.
  static Document parse(std::string_view bytes, bool is_binary);

  const Document* find(std::string_view name) const;
  const Document& at(std::string_view name) const;
  // One of `numbers`, with all its digits.
  std::string spelling_of(std::size_t place) const;

  // Of a member.
  std::string key;
  std::vector<Document> members;
  // Of a list. Its numbers, bools and nulls are not among these.
  std::vector<Document> items;
  // What each element of a list is, in order.
  enum class Kind : u8 { item, number, boolean };
  std::vector<Kind> kinds;
  // Those of a list, or its one value. A null is NaN.
  std::vector<f64> numbers;
  // By their places, the integers among those that an f64 cannot hold.
  std::map<std::size_t, std::string> long_integers;
  std::string text;
};

}  // namespace graphynx
