#pragma once

#include <unordered_map>

#include "expr/expr.hpp"
#include "expr/syntax.hpp"

namespace graphynx {

// The columns of a table, by name and in order.
class ColumnList {
 public:
  struct Entry {
    std::string name;
    ColumnId column;
  };

  const std::vector<Entry>& entries() const { return entries_; }
  bool contains(const std::string& name) const { return positions_.contains(name); }
  // Throws PipelineError. `table` says which table lacks it, where there are two.
  ColumnId at(const std::string& name, std::string_view table = {}) const;
  // The columns that a selector stands for.
  std::vector<Entry> matching(const SelectItem& selector) const;

  // Throws PipelineError if the name is taken.
  void add(const std::string& name, ColumnId column);
  void add_or_replace(const std::string& name, ColumnId column);

 private:
  std::vector<std::string> names() const;

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> positions_;
};

}  // namespace graphynx
