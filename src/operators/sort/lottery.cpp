#include "operators/sort/lottery.hpp"

#include "base/threads.hpp"
#include "operators/sort/top_rows.hpp"

namespace graphynx {
namespace {

// A row's lot follows from its number, which is known only when chunks come in order. So `consume` only numbers them,
// and all threads draw the lots whenever enough chunks wait.
class Lottery final : public Sink {
 public:
  explicit Lottery(const SinkSetup& setup)
      : seed_(*setup.node.as<Slice>()->seed),
        threads_(setup.resources.threads),
        most_waiting_bytes_(std::min<u64>(setup.resources.memory->available() / 4, u64{threads_} << 23)),
        by_lot_(shape_of(setup, 2), {{setup.passed.size() + 1}}, setup.resources, *setup.node.as<Slice>()->rows),
        by_number_(shape_of(setup, 1), {{setup.passed.size()}}, setup.resources) {
    inputs = {outputs = setup.passed};
  }

  bool needs_order() const override { return true; }

  void consume(std::size_t /*input*/, Position /*position*/, Chunk rows) override {
    waiting_bytes_ += size_in_bytes(rows) + rows.rows;
    waiting_.emplace_back(std::exchange(seen_, seen_ + rows.rows), std::move(rows));
    if (waiting_bytes_ > most_waiting_bytes_) draw_lots();
  }

  void combine() override {
    draw_lots();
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

  void draw_lots() {
    for_each_index(waiting_.size(), threads_, [&](std::size_t index) {
      auto [first, rows] = std::move(waiting_[index]);
      VectorBuilder lots(DType::u64, 1, rows.rows);
      u64* const values = lots.extend<u64>(rows.rows);
      for (std::size_t i = 0, seed = seed_; i < rows.rows; ++i) values[i] = in_register(lot_of(seed, first + i));
      rows.columns.push_back(row_numbers(first, rows.rows));
      rows.columns.push_back(lots.finish());
      by_lot_.add({first}, std::move(rows));
    });
    waiting_.clear();
    waiting_bytes_ = 0;
  }

  u64 seed_;
  unsigned threads_;
  u64 most_waiting_bytes_;
  TopRows by_lot_;
  RowSorter by_number_;
  u64 seen_ = 0;
  // Each with the number of its first row.
  std::vector<std::pair<u64, Chunk>> waiting_;
  u64 waiting_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_lottery(const SinkSetup& setup) { return std::make_unique<Lottery>(setup); }

}  // namespace graphynx
