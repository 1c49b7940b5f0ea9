#pragma once

#include "operators/sink.hpp"
#include "operators/sort/row_order.hpp"

// The operators that take owning tables on one thread, and their adapter to the Sink contract.
namespace graphynx {

using PendingTable = std::function<Table()>;

inline constexpr std::size_t most_waiting_bytes = std::size_t{128} << 20;

struct TableResources : Resources {
  std::size_t memory_bytes;

  TableResources share(std::size_t parts) const {
    TableResources less = *this;
    less.memory_bytes /= parts;
    return less;
  }
};

struct TableSinkSetup {
  const TypedGraph& graph;
  const Node& node;
  std::vector<ColumnId> passed;
  TableResources resources;
};

class TableSink : public Sink {
 public:
  virtual void add(std::size_t input, Table rows) = 0;
  virtual PendingTable next_table() = 0;

  void consume(std::size_t input, Position /*position*/, Chunk rows) final { add(input, to_table(std::move(rows))); }
  bool needs_order() const final { return true; }
  void combine() final {}
  PendingRows next() final {
    PendingTable pending = next_table();
    return pending ? [table = std::move(pending)] { return to_chunk(table()); } : PendingRows();
  }
  u64 most_chunks() const final { return ~u64{0}; }
};

inline Table split_off(Table& table, std::size_t first_column) {
  const auto first = table.columns.begin() + static_cast<std::ptrdiff_t>(first_column);
  Table rest{{std::make_move_iterator(first), std::make_move_iterator(table.columns.end())}, table.rows};
  table.columns.erase(first, table.columns.end());
  return rest;
}

}  // namespace graphynx
