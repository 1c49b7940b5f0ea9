#include "operators/concat.hpp"

namespace graphynx {
namespace {

class ConcatSink final : public Sink {
 public:
  explicit ConcatSink(const SinkSetup& setup)
      : store_(empty_chunk(setup.graph, setup.node.as<Concat>()->columns), setup.resources.waiting_settings()) {
    inputs = setup.node.as<Concat>()->sources;
    outputs = setup.node.as<Concat>()->columns;
  }

  void consume(std::size_t input, Position position, Chunk rows) override {
    store_.add({u64{input} << 40 | position.batch, position.piece}, std::move(rows));
  }

  void combine() override { store_.seal(); }

  PendingRows next() override {
    if (given_ == store_.size()) return {};
    return [this, part = given_++] { return store_.take(part); };
  }

  u64 most_chunks() const override { return store_.size(); }

 private:
  RowStore store_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_concat(const SinkSetup& setup) { return std::make_unique<ConcatSink>(setup); }

}  // namespace graphynx
