#include "operators/asof/asof_join.hpp"

#include "columns/vector_access.hpp"
#include "operators/asof/asof_match.hpp"
#include "operators/by_key/appending_sink.hpp"

namespace graphynx {
namespace {

std::vector<std::vector<ColumnId>> columns_of_sides(const Join& join) {
  std::vector<std::vector<ColumnId>> sides{{}, right_side_columns(join)};
  for (const ExprPtr& key : join.left_keys) sides[0].push_back(key->column);
  return sides;
}

Chunk without_null_keys(Chunk rows, std::size_t keys) {
  const std::span<const Vector> columns = std::span(rows.columns).first(keys);
  if (std::ranges::all_of(columns, [](const Vector& key) { return key.valid == nullptr; })) return rows;
  const Buffer<u32> kept(rows.rows);
  std::size_t count = 0;
  for (u32 row = 0; row < rows.rows; ++row) {
    kept[count] = row;
    count += std::ranges::all_of(columns, [&](const Vector& key) { return key.is_valid(row); }) ? 1 : 0;
  }
  return count == rows.rows ? std::move(rows) : take(rows, kept.view().first(count));
}

// Each side has the keys and then the time. The right side's payload follows.
class AsOfSink final : public AppendingSink {
 public:
  explicit AsOfSink(const SinkSetup& setup)
      : AppendingSink(setup, columns_of_sides(*setup.node.as<Join>()), defined_columns(setup.node)),
        join_(*setup.node.as<Join>()) {}

  // A null matches nothing. With none on the right, it can be a key like any other on the left.
  void consume(std::size_t input, Position position, Chunk rows) override {
    AppendingSink::consume(input, position,
                           input == 0 ? std::move(rows) : without_null_keys(std::move(rows), join_.right_keys.size()));
  }

 private:
  KeyedWork plan_work(std::vector<RowSequence>& sides, const Workspace& /*workspace*/) override {
    const std::size_t first_payload = join_.right_keys.size();
    std::size_t row_bytes = 0;
    for (std::size_t column = first_payload; column < sides[1].columns(); ++column) row_bytes += value_bytes(1, column);
    return {first_payload - 1, sides[1].shape().pick(first_payload, join_.payload.size()), row_bytes,
            [this](std::span<const Chunk> both, const Workspace&) { return match_some_keys(join_, both[0], both[1]); },
            [this, row_bytes](std::span<const RowSequence> both, const Workspace& workspace, const Emit& emit) {
              match_one_key(join_, both[0], both[1], row_bytes, workspace, emit);
            }};
  }

  const Join& join_;
};

}  // namespace

std::unique_ptr<Sink> make_asof_join(const SinkSetup& setup) { return std::make_unique<AsOfSink>(setup); }

}  // namespace graphynx
