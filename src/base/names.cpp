#include "base/names.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <graphynx/error.hpp>
#include <memory>
#include <unordered_set>

#include "base/limits.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"

namespace graphynx {
namespace {

void add_folded(std::unordered_map<std::string, std::optional<std::size_t>>& folded, const std::string& name,
                std::size_t place) {
  const auto [entry, is_new] = folded.try_emplace(folded_name(name), place);
  if (!is_new && entry->second != place) entry->second.reset();
}

}  // namespace

std::string folded_name(std::string_view name) {
  if (is_ascii(name)) return to_lower(name);
  utf8proc_uint8_t* made = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), static_cast<utf8proc_ssize_t>(name.size()),
                   &made, static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD));
  const std::unique_ptr<void, decltype(&std::free)> owner(made, std::free);
  return size < 0 ? std::string(name) : std::string(reinterpret_cast<const char*>(made), size);
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

void check_column_count(std::size_t columns, const std::string& file_name) {
  if (columns > limit_of(Limit::columns))
    throw DataError(fmt::format("{} has more than {} columns", file_name, limit_of(Limit::columns)),
                    limit_hint(Limit::columns));
}

std::vector<std::string> distinct_names(const std::vector<std::string>& header, const std::string& file_name) {
  check_column_count(header.size(), file_name);
  std::vector<std::string_view> sorted(header.begin(), header.end());
  std::ranges::sort(sorted);
  if (sorted.empty() || (!sorted[0].empty() && std::ranges::adjacent_find(sorted) == sorted.end())) return header;
  std::vector<std::string> names;
  std::unordered_set<std::string> taken(header.begin(), header.end());
  std::unordered_map<std::string, int> copies{{"", 0}};
  for (const std::string& written : header) {
    const std::string stem = written.empty() ? fmt::format("column{}", names.size()) : written;
    std::string name = stem;
    if (!copies.try_emplace(written).second) {
      for (int& copy = copies[stem]; !taken.insert(name).second;) name = fmt::format("{}_{}", stem, ++copy);
    }
    names.push_back(std::move(name));
  }
  return names;
}

NameIndex::NameIndex(std::span<const std::string> names) {
  for (std::size_t place = 0; place < names.size(); ++place) add(names[place], place);
}

bool NameIndex::add(const std::string& name, std::size_t place) {
  if (!exact_.try_emplace(name, place).second) return false;
  if (folded_) add_folded(*folded_, name, place);
  return true;
}

std::optional<std::size_t> NameIndex::find_exactly(const std::string& name) const {
  const auto found = exact_.find(name);
  return found != exact_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const std::optional<std::size_t> place = find_exactly(name)) return place;
  if (!folded_) {
    folded_.emplace();
    for (const auto& [known, place] : exact_) add_folded(*folded_, known, place);
  }
  const auto found = folded_->find(folded_name(name));
  return found != folded_->end() ? found->second : std::nullopt;
}

}  // namespace graphynx
