#pragma once

#include <deque>

#include "operators/by_key/work_by_key.hpp"
#include "operators/sink.hpp"

namespace graphynx {

// A sink that adds columns to the rows of its first input, and leaves those rows in their order. The columns that the
// work does not look at wait in a store of their own, and are never copied.
class AppendingSink : public Sink {
 public:
  void consume(std::size_t input, Position position, Chunk rows) override;
  void combine() final;
  PendingRows next() final;
  u64 most_chunks() const final { return chunks_.size(); }

 protected:
  // `worked_on` has the columns that the work takes from each input.
  AppendingSink(const SinkSetup& setup, std::vector<std::vector<ColumnId>> worked_on,
                std::span<const ColumnId> results);

  // Called once, with the columns of `worked_on`. It may drop those that the work turns out not to need.
  virtual KeyedWork plan_work(std::vector<RowSequence>& sides, const Workspace& workspace) = 0;

  bool has_nulls(std::size_t input, std::size_t column) const { return sides_[input].rows->has_nulls(column); }
  // The mean size of a value that is not null.
  std::size_t value_bytes(std::size_t input, std::size_t column) const;

 private:
  struct TextSize {
    std::atomic<u64> values = 0;
    std::atomic<u64> bytes = 0;
  };
  struct Side {
    std::shared_ptr<RowStore> rows;
    std::deque<TextSize> text_sizes;
  };

  Resources resources_;
  std::vector<Side> sides_;
  std::shared_ptr<RowStore> carried_;
  // The columns of the first side that later steps need too.
  std::vector<std::size_t> passed_on_;

  std::optional<RowSequence> output_;
  std::vector<RowRange> chunks_;
  std::size_t given_ = 0;
};

}  // namespace graphynx
