#include "graph/column_list.hpp"

#include <algorithm>
#include <regex>

#include "core/errors.hpp"

namespace graphynx {

std::vector<std::string> ColumnList::names() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.name);
  return all;
}

const ColumnList::Entry* ColumnList::find(const std::string& name) const {
  const std::optional<std::size_t> position = positions_.find(name);
  if (position && entries_[*position].name != name) aliases_[name] = *position;
  return position ? &entries_[*position] : nullptr;
}

ColumnId ColumnList::at(const std::string& name, std::string_view table) const {
  if (const Entry* entry = find(name)) return entry->column;
  throw PipelineError("there is no column " + quote(name) + (table.empty() ? "" : " in " + std::string(table)),
                      suggest(name, names(), "columns"));
}

std::vector<ColumnList::Entry> ColumnList::matching(const SelectItem& selector) const {
  std::vector<Entry> matches = selector.listed.empty() ? entries_ : std::vector<Entry>();
  for (const std::string& name : selector.listed) {
    at(name);
    matches.push_back(*find(name));
  }
  for (const std::string& name : selector.excluded) {
    at(name);
    std::erase_if(matches, [excluded = find(name)](const Entry& entry) { return entry.name == excluded->name; });
  }
  if (!selector.pattern) return matches;
  try {
    const std::regex pattern(*selector.pattern);
    std::erase_if(matches, [&](const Entry& entry) { return !std::regex_search(entry.name, pattern); });
  } catch (const std::regex_error& error) {
    throw PipelineError(quote(*selector.pattern) + " is not a regular expression: " + error.what());
  }
  if (matches.empty())
    throw PipelineError("no column matches " + quote(*selector.pattern), suggest("", names(), "columns"));
  return matches;
}

void ColumnList::add(const std::string& name, ColumnId column) {
  if (contains(name)) throw PipelineError("two columns would be named " + quote(name), "give one of them another name");
  positions_.add(name, entries_.size());
  entries_.push_back({name, column});
}

void ColumnList::add_or_replace(const std::string& name, ColumnId column) {
  std::optional<std::size_t> position = positions_.find_exactly(name);
  if (const auto alias = aliases_.find(name); !position && alias != aliases_.end()) position = alias->second;
  position ? void(entries_[*position].column = column) : add(name, column);
}

}  // namespace graphynx
