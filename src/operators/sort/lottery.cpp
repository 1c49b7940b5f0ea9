#include "operators/sort/lottery.hpp"

#include "base/threads.hpp"
#include "operators/numbered_chunks.hpp"
#include "operators/sort/top_rows.hpp"

namespace graphynx {
namespace {

// A row's lot follows from its number. The rows with the lowest lots are found first, and then sorted by number.
class Lottery final : public Sink {
 public:
  explicit Lottery(const SinkSetup& setup)
      : seed_(*setup.node.as<Slice>()->seed),
        threads_(setup.resources.threads),
        by_lot_(shape_of(setup, 2), {{setup.passed.size() + 1}}, setup.resources, *setup.node.as<Slice>()->rows),
        by_number_(shape_of(setup, 1), {{setup.passed.size()}}, setup.resources) {
    inputs = {outputs = setup.passed};
  }

  bool needs_order() const override { return true; }

  void consume(std::size_t /*input*/, Position /*position*/, Chunk rows) override { numbered_.add(std::move(rows)); }
  void work_ahead() override {
    numbered_.drain([this](u64 first, Chunk rows) { draw_lots(first, std::move(rows)); });
  }

  void combine() override {
    work_ahead();
    by_lot_.combine();
    for_each_index(by_lot_.most_chunks(), threads_, [&](std::size_t number) {
      by_number_.add({number}, by_lot_.sorted_chunk(number).pick(0, outputs.size() + 1));
    });
    by_number_.combine();
  }

  PendingRows next() override {
    PendingRows numbered = by_number_.next();
    if (!numbered) return {};
    return [numbered = std::move(numbered), columns = outputs.size()] { return numbered().pick(0, columns); };
  }

  u64 most_chunks() const override { return by_number_.most_chunks(); }

 private:
  // The columns that pass, then the row's number, and then its lot.
  static Chunk shape_of(const SinkSetup& setup, std::size_t own_columns) {
    Chunk shape = empty_chunk(setup.graph, setup.passed);
    shape.columns.insert(shape.columns.end(), own_columns, Vector(DType::u64));
    return shape;
  }

  void draw_lots(u64 first, Chunk rows) {
    VectorBuilder lots(DType::u64, 1, rows.rows);
    u64* const values = lots.extend<u64>(rows.rows);
    for (u64 i = 0, count = rows.rows, seed = seed_; i < count; ++i) values[i] = in_register(lot_of(seed, first + i));
    rows.columns.push_back(row_numbers(first, rows.rows));
    rows.columns.push_back(lots.finish());
    by_lot_.add({first}, std::move(rows));
  }

  u64 seed_;
  unsigned threads_;
  NumberedChunks numbered_;
  TopRows by_lot_;
  RowSorter by_number_;
};

}  // namespace

std::unique_ptr<Sink> make_lottery(const SinkSetup& setup) { return std::make_unique<Lottery>(setup); }

}  // namespace graphynx
