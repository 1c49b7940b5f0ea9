#pragma once

#include <atomic>
#include <graphynx/table.hpp>
#include <memory>

#include "io/file.hpp"

namespace graphynx {

// Tables that have the same columns. Those that do not fit the budget wait in a temporary file.
class TableStore {
 public:
  // It adds to `spilled` the bytes that it writes.
  explicit TableStore(std::size_t budget, std::atomic<u64>* spilled = nullptr) : budget_(budget), spilled_(spilled) {}

  void add(Table part);
  std::size_t size() const { return parts_.size(); }
  u64 rows() const { return parts_.empty() ? 0 : parts_.back().end_row; }
  std::size_t rows_of(std::size_t part) const {
    return parts_[part].end_row - (part == 0 ? 0 : parts_[part - 1].end_row);
  }
  std::size_t bytes_of(std::size_t part) const { return parts_[part].bytes; }

  // Threads may call these at once. After `take`, the part is gone.
  std::shared_ptr<const Table> get(std::size_t part) const;
  Table take(std::size_t part);
  // The part that has a row, and its number there.
  std::pair<std::shared_ptr<const Table>, std::size_t> find(u64 row) const;

 private:
  struct Part {
    std::shared_ptr<Table> held;
    u64 end_row;
    std::size_t bytes;
    u64 offset = 0;
  };

  Table load(std::size_t part) const;

  std::size_t budget_;
  std::atomic<u64>* spilled_;
  std::vector<Part> parts_;
  std::size_t held_bytes_ = 0;
  // With no rows.
  Table shape_;
  std::optional<File> file_;
  u64 file_bytes_ = 0;
};

}  // namespace graphynx
