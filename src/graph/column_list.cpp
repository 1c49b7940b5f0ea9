#include "graph/column_list.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/errors.hpp"
#include "expr/regex/patterns.hpp"

namespace graphynx {

std::vector<std::string> ColumnList::names() const {
  std::vector<std::string> all;
  all.reserve(entries().size());
  for (const Entry& entry : entries()) all.push_back(entry.name);
  return all;
}

const ColumnList::Entry* ColumnList::find(const std::string& name) const {
  const std::optional<std::size_t> position = shared_->positions.find(name);
  if (position && entries()[*position].name != name) aliases_[name] = *position;
  return position ? &entries()[*position] : nullptr;
}

ColumnId ColumnList::at(const std::string& name, std::string_view table) const {
  if (const Entry* entry = find(name)) return entry->column;
  throw PipelineError("there is no column " + quote(name) + (table.empty() ? "" : " in " + std::string(table)),
                      suggest(name, names(), "columns"));
}

std::vector<ColumnList::Entry> ColumnList::matching(const SelectItem& selector) const {
  std::vector<Entry> matches = selector.listed.empty() ? entries() : std::vector<Entry>();
  for (const std::string& name : selector.listed) {
    at(name);
    matches.push_back(*find(name));
  }
  std::unordered_set<std::string_view> excluded;
  for (const std::string& name : selector.excluded) {
    at(name);
    excluded.insert(find(name)->name);
  }
  std::erase_if(matches, [&](const Entry& entry) { return excluded.contains(entry.name); });
  if (!selector.pattern) return matches;
  const regex::Matcher& matcher = regex::compiled(*selector.pattern, "").matcher();
  std::erase_if(matches, [&](const Entry& entry) { return !matcher.match(entry.name, 0, false, {}); });
  if (matches.empty())
    throw PipelineError("no column matches " + quote(*selector.pattern), suggest("", names(), "columns"));
  return matches;
}

ColumnList::Shared& ColumnList::to_change() {
  if (shared_.use_count() > 1) shared_ = std::make_shared<Shared>(*shared_);
  return *shared_;
}

void ColumnList::add(const std::string& name, ColumnId column) {
  if (contains(name)) throw PipelineError("two columns would be named " + quote(name), "give one of them another name");
  Shared& own = to_change();
  own.positions.add(name, own.entries.size());
  own.entries.push_back({name, column});
}

void ColumnList::add_or_replace(const std::string& name, ColumnId column) {
  std::optional<std::size_t> position = shared_->positions.find_exactly(name);
  if (const auto alias = aliases_.find(name); !position && alias != aliases_.end()) position = alias->second;
  position ? void(to_change().entries[*position].column = column) : add(name, column);
}

}  // namespace graphynx
