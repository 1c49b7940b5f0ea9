#pragma once

#include "base/names.hpp"
#include "expr/expr.hpp"
#include "expr/syntax.hpp"

namespace graphynx {

// The columns of a table, by name and in order. Copies share them until one changes, since a wide table may have
// a reader for each column.
class ColumnList {
 public:
  struct Entry {
    std::string name;
    ColumnId column;
  };

  const std::vector<Entry>& entries() const { return shared_->entries; }
  std::vector<std::string> names() const;
  // As it is written.
  bool contains(const std::string& name) const { return shared_->positions.find_exactly(name).has_value(); }
  // Regardless of case where that is unambiguous. Null if there is none.
  const Entry* find(const std::string& name) const;
  // The same, but throws PipelineError. `table` says which table lacks it, where there are two.
  ColumnId at(const std::string& name, std::string_view table = {}) const;
  // The columns that a selector stands for.
  std::vector<Entry> matching(const SelectItem& selector) const;

  // Throws PipelineError if the name is taken.
  void add(const std::string& name, ColumnId column);
  // A column that has been found by this name, in another case, is replaced too.
  void add_or_replace(const std::string& name, ColumnId column);

 private:
  struct Shared {
    std::vector<Entry> entries;
    NameIndex positions;
  };

  Shared& to_change();

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  mutable std::unordered_map<std::string, std::size_t> aliases_;
};

}  // namespace graphynx
