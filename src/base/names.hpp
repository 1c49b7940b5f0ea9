#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace graphynx {

// Equal for names that differ only in case, or in how their accents are composed.
std::string folded_name(std::string_view name);

// In double quotes, as an expression has it.
std::string quoted_name(std::string_view name);

// An empty name becomes `column3`, and one that is taken `name_1`, `name_2` and so on. Throws DataError for too many.
std::vector<std::string> distinct_names(const std::vector<std::string>& header, const std::string& file_name);
// The same check, before anything is made for each column.
void check_column_count(std::size_t columns, const std::string& file_name);

// Finds a name as it is written, or else the only one that it folds to the same as.
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(std::span<const std::string> names);

  // False if it is there already.
  bool add(const std::string& name, std::size_t place);
  std::optional<std::size_t> find_exactly(const std::string& name) const;
  std::optional<std::size_t> find(const std::string& name) const;

 private:
  std::unordered_map<std::string, std::size_t> exact_;
  // Empty where several fold alike. It is made when it is first needed, which for most tables is never.
  mutable std::optional<std::unordered_map<std::string, std::optional<std::size_t>>> folded_;
};

}  // namespace graphynx
