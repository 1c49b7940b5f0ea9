#include "operators/join/partitioned_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "base/threads.hpp"
#include "columns/value_text.hpp"
#include "columns/vector_access.hpp"
#include "expr/machine.hpp"
#include "operators/partitioning.hpp"
#include "operators/sort/row_sorter.hpp"

// A Grace hash join. The left rows wait in their order, in runs. Their keys, and the whole right side, are split by
// hash into partitions whose tables fit in memory. Each partition is probed in turn, and its matches are filed under
// the run of their left row. At the end each run takes its matches back. A partition that is still too large, because
// one key has most of it, is probed a piece at a time.
namespace graphynx {
namespace {

// A row's place in its run is a u16.
constexpr std::size_t most_run_rows = 1 << 16;

class PartitionedJoin final : public Sink {
 public:
  PartitionedJoin(const SinkSetup& setup, std::shared_ptr<RowStore> right)
      : graph_(setup.graph),
        node_(setup.node),
        join_(*node_.as<Join>()),
        resources_(setup.resources),
        keys_(join_.left_keys.size()),
        right_(std::move(right)),
        carried_(empty_chunk(graph_, setup.passed), on_disk()),
        left_keys_(right_->shape().pick(0, keys_), on_disk()),
        matches_(match_shape(), on_disk()) {
    inputs = {{}};
    for (const ExprPtr& key : join_.left_keys) inputs[0].push_back(key->column);
    inputs[0].insert(inputs[0].end(), setup.passed.begin(), setup.passed.end());
    outputs = setup.passed;
    for (const Join::Payload& each : join_.payload) outputs.push_back(each.column);
    const u64 table_bytes = LookupTable::bytes_for(right_->shape(), keys_, right_->rows(), right_->bytes());
    right_->evict(resources_.threads);
    // Some partitions are larger than the mean.
    partitions_ = std::clamp<std::size_t>((table_bytes + right_->bytes()) * 5 / 4 / piece_bytes() + 1, 2, 4096);
  }

  void consume(std::size_t /*input*/, Position position, Chunk rows) override {
    for (std::size_t first = 0; first < rows.rows; first += most_run_rows) {
      const Chunk part = rows.slice(first, std::min(most_run_rows, rows.rows - first));
      const Position place{position.batch, position.piece << 16 | first / most_run_rows};
      left_keys_.add(place, part.pick(0, keys_));
      carried_.add(place, part.pick(keys_, part.columns.size() - keys_));
    }
  }

  void combine() override {
    left_keys_.seal();
    carried_.seal();
    cut_runs();
    const std::unique_ptr<RowStore> right = partitioned(*std::exchange(right_, nullptr));
    const std::unique_ptr<RowStore> left = partitioned_keys();
    for (std::size_t partition = 0; partition < partitions_; ++partition) join_partition(*left, *right, partition);
    matches_.seal();
  }

  PendingRows next() override {
    for (; next_match_ < matches_.size() || sorter_; sorter_.reset()) {
      if (!sorter_) {
        const std::size_t first = next_match_;
        const u64 run = matches_.position_of(first).batch;
        std::size_t bytes = 0;
        for (; next_match_ < matches_.size() && matches_.position_of(next_match_).batch == run; ++next_match_)
          bytes += matches_.bytes_of(next_match_);
        if (bytes <= 2 * run_bytes())
          return [this, run, first, end = next_match_] { return assemble(run, first, end); };
        sort_matches(run, first);
      }
      if (const PendingRows sorted = sorter_->next())
        return [sorter = sorter_, sorted, carried = sorted_run_] { return beside(*carried, sorted()); };
    }
    return {};
  }

  u64 most_chunks() const override { return matches_.size(); }

 private:
  SpillSettings on_disk() const { return {resources_.memory, resources_.spilled, 0}; }
  std::size_t piece_bytes() const { return std::min<std::size_t>(resources_.memory->available() * 2 / 3, 4UL << 30); }
  std::size_t run_bytes() const { return 2 * resources_.batch_bytes; }

  // A match is the place of its left row, and the right row's payload.
  Chunk match_shape() const {
    Chunk shape = right_->shape().pick(keys_, join_.payload.size());
    shape.columns.insert(shape.columns.begin(), Vector(DType::u16));
    return shape;
  }

  // A run must fit a thread's share with its matches, which are taken to be one for each row.
  void cut_runs() {
    const u64 row_bytes = (carried_.bytes() + left_keys_.bytes()) / std::max<u64>(carried_.rows(), 1) +
                          right_->bytes() / std::max<u64>(right_->rows(), 1) + 1;
    runs_ = carried_.runs(std::min<u64>(most_run_rows, run_bytes() / row_bytes), run_bytes());
  }

  void add_by_hash(RowStore& to, std::size_t run, const Chunk& rows) const {
    resources_.check_stop();
    Grouping grouping = group_by_hash(rows, keys_, partitions_, 0);
    to.add({run}, take(rows, grouping.order.view()), std::move(grouping.starts));
  }

  std::unique_ptr<RowStore> partitioned(const RowStore& rows) const {
    auto store = std::make_unique<RowStore>(rows.shape(), on_disk(), partitions_);
    const std::vector<std::size_t> runs =
        rows.runs(no_row, std::max(piece_bytes() / 8 / resources_.threads, run_bytes()));
    for_each_index(runs.size() - 1, resources_.threads, [&](std::size_t run) {
      add_by_hash(*store, run, rows.get(runs[run], runs[run + 1] - runs[run], 1));
    });
    store->seal();
    return store;
  }

  // With each row's place in its run as the last column.
  std::unique_ptr<RowStore> partitioned_keys() const {
    Chunk shape = left_keys_.shape();
    shape.columns.emplace_back(DType::u16);
    auto store = std::make_unique<RowStore>(std::move(shape), on_disk(), partitions_);
    for_each_index(runs_.size() - 1, resources_.threads, [&](std::size_t run) {
      Chunk keys = left_keys_.get(runs_[run], runs_[run + 1] - runs_[run], 1);
      VectorBuilder places(DType::u16, 1, keys.rows);
      u16* const values = places.extend<u16>(keys.rows);
      std::iota(values, values + keys.rows, 0);
      keys.columns.push_back(places.finish());
      add_by_hash(*store, run, keys);
    });
    store->seal();
    return store;
  }

  // Cuts the parts of a partition into pieces whose tables fit. Returns the first part of each, then the count of all.
  std::vector<std::size_t> cut_pieces(const RowStore& right, std::size_t partition) const {
    std::vector<std::size_t> firsts{0};
    for (u64 part = 0, bytes = 0, most = piece_bytes(); part < right.size(); ++part) {
      const u64 rows = right.starts_of(part)[partition + 1] - right.starts_of(part)[partition];
      const u64 own = right.bytes_of(part, partition);
      const u64 added = 2 * own + LookupTable::bytes_for(right.shape(), keys_, rows, 0);
      if (bytes != 0 && bytes + added > most) firsts.push_back(part);
      bytes = firsts.back() == part ? added : bytes + added;
    }
    firsts.push_back(right.size());
    return firsts;
  }

  Chunk load_piece(const RowStore& right, std::size_t partition, std::size_t first, std::size_t end) const {
    std::vector<Chunk> fragments(end - first);
    for_each_index(fragments.size(), resources_.threads,
                   [&](std::size_t i) { fragments[i] = right.fragment(first + i, partition); });
    return fragments.empty() ? right.shape() : concatenate(fragments, resources_.threads);
  }

  // Its payload is the number of each row.
  LookupTable table_of(const Chunk& piece) const {
    Chunk numbered = piece.pick(0, keys_);
    if (!join_.payload.empty()) numbered.columns.push_back(row_numbers(0, piece.rows));
    RowStore rows(numbered.slice(0, 0), {});
    rows.add({}, std::move(numbered));
    rows.seal();
    LookupTable::Options options = table_options(join_, resources_.threads);
    options.is_for_cpu = true;
    return {rows, options};
  }

  // Calls `visit(row, matches)` for each row, with what LookupTable::probe gives.
  template <class Visit>
  static void probe_all(const LookupTable& table, const Chunk& keys, const Visit& visit) {
    KeyLoader loader(table.key_layout());
    for (std::size_t first = 0; first < keys.rows; first += KeyIndex::block_rows) {
      const std::size_t count = std::min(KeyIndex::block_rows, keys.rows - first);
      u64 matches[KeyIndex::block_rows];
      loader.load(keys, first, count);
      table.probe(loader.keys(), count, matches);
      const u8* const can_match = loader.can_match();
      for (std::size_t i = 0; i < count; ++i)
        visit(first + i, can_match == nullptr || can_match[i] != 0 ? matches[i] : 0);
    }
  }

  void join_partition(const RowStore& left, const RowStore& right, std::size_t partition) {
    const std::vector<std::size_t> pieces = cut_pieces(right, partition);
    // By run and then by row: whether an earlier piece had a match.
    std::vector<std::vector<bool>> has_matched(left.size());
    for (std::size_t piece = 0; piece + 1 < pieces.size(); ++piece) {
      const Chunk rows = load_piece(right, partition, pieces[piece], pieces[piece + 1]);
      const LookupTable table = table_of(rows);
      if (join_.many_to_one && table.repeated_row()) refuse_repeated_key(graph_, node_, rows, *table.repeated_row());
      for (std::size_t part = pieces[piece + 1]; join_.many_to_one && part < right.size(); ++part) {
        const Chunk later = right.fragment(part, partition);
        probe_all(table, later, [&](std::size_t row, u64 match) {
          if (match != 0) refuse_repeated_key(graph_, node_, later, row);
        });
      }
      for_each_index(left.size(), resources_.threads, [&](std::size_t run) {
        probe_run(table, rows, left.fragment(run, partition), run, has_matched[run], piece + 2 == pieces.size());
      });
    }
  }

  void probe_run(const LookupTable& table, const Chunk& right, const Chunk& keys, std::size_t run,
                 std::vector<bool>& has_matched, bool is_last_piece) {
    has_matched.resize(keys.rows);
    std::vector<u32> left_rows;
    std::vector<u32> right_rows;
    const std::size_t most_rows = resources_.batch_bytes / (size_in_bytes(right) / (right.rows + 1) + 8) + 1;
    const auto flush = [&] {
      resources_.check_stop();
      Chunk found{{take(keys.columns.back(), left_rows)}, left_rows.size()};
      for (const Vector& column : std::span(right.columns).subspan(keys_))
        found.columns.push_back(take_or_null(column, right_rows));
      matches_.add({run, next_piece_++}, std::move(found));
      left_rows.clear();
      right_rows.clear();
    };
    const auto add = [&](std::size_t row, u32 right_row) {
      left_rows.push_back(static_cast<u32>(row));
      right_rows.push_back(right_row);
      if (left_rows.size() == most_rows) flush();
    };
    const bool gives_pairs = join_.how == JoinKind::inner || join_.how == JoinKind::left;
    probe_all(table, keys, [&](std::size_t row, u64 match) {
      const u32 count = !gives_pairs || match == 0 ? 0 : std::max(high_of(match), 1U);
      for (u32 i = 0; i < count; ++i)
        add(row, join_.payload.empty() ? 0 : static_cast<u32>(table.rows()[low_of(match) + i]));
      if (match != 0) has_matched[row] = true;
      if (is_last_piece && join_.how != JoinKind::inner && has_matched[row] == (join_.how == JoinKind::semi))
        add(row, no_row);
    });
    flush();
  }

  Chunk carried_run(std::size_t run) const { return carried_.get(runs_[run], runs_[run + 1] - runs_[run], 1); }

  // The left row of each match, and then its payload.
  static Chunk beside(const Chunk& carried, const Chunk& matches) {
    if (matches.rows == 0) return {};
    const std::vector<u32> rows(matches.columns[0].values<u16>(), matches.columns[0].values<u16>() + matches.rows);
    const bool is_each_once = rows.size() == carried.rows && std::ranges::adjacent_find(rows) == rows.end();
    Chunk joined = is_each_once ? carried : take(carried, rows);
    joined.columns.insert(joined.columns.end(), matches.columns.begin() + 1, matches.columns.end());
    return joined;
  }

  Chunk assemble(std::size_t run, std::size_t first, std::size_t end) const {
    const Chunk matches = matches_.get(first, end - first, 1);
    const Chunk carried = carried_run(run);
    const Grouping by_row({matches.columns[0].values<u16>(), matches.rows}, carried.rows);
    return beside(carried, take(matches, by_row.order.view()));
  }

  // For a run that has too many matches to hold.
  void sort_matches(std::size_t run, std::size_t first) {
    sorted_run_ = std::make_shared<Chunk>(carried_run(run));
    Resources resources = resources_;
    resources.batch_bytes /= size_in_bytes(*sorted_run_) / sorted_run_->rows * matches_.rows() / matches_.bytes() + 1;
    sorter_ = std::make_shared<RowSorter>(matches_.shape(), std::vector<SortKey>{{0}}, std::move(resources));
    for_each_index(next_match_ - first, resources_.threads,
                   [&](std::size_t i) { sorter_->add({i}, matches_.get(first + i)); });
    sorter_->combine();
  }

  const TypedGraph& graph_;
  const Node& node_;
  const Join& join_;
  Resources resources_;
  std::size_t keys_;
  std::size_t partitions_ = 0;
  std::shared_ptr<RowStore> right_;
  // These two have the same parts, and `runs_` has the first part of each run.
  RowStore carried_;
  RowStore left_keys_;
  std::vector<std::size_t> runs_;
  // By run, and then in the order in which they were found.
  RowStore matches_;
  std::atomic<u64> next_piece_ = 0;

  std::size_t next_match_ = 0;
  std::shared_ptr<RowSorter> sorter_;
  std::shared_ptr<const Chunk> sorted_run_;
};

}  // namespace

LookupTable::Options table_options(const Join& join, unsigned threads) {
  const bool gives_pairs = join.how != JoinKind::semi && join.how != JoinKind::anti;
  return {.keys = join.right_keys.size(),
          .threads = threads,
          .nulls_match = join.nulls_match,
          .only_tells_presence = !gives_pairs && !join.many_to_one};
}

void refuse_repeated_key(const TypedGraph& graph, const Node& node, const Chunk& side, std::size_t row) {
  std::vector<std::string> keys;
  for (const ColumnId key : node.as<Join>()->right_keys)
    keys.push_back(graph.columns[key].name + " = " + describe(to_column(side.columns[keys.size()].slice(row, 1)), 0));
  throw DataError(fmt::format("{}: the join is many_to_one, but its right side has {} more than once",
                              node.label.describe(), join(keys, ", ")),
                  "aggregate the right side by its key, or drop `validate` to get a row for each match");
}

std::unique_ptr<Sink> make_partitioned_join(const SinkSetup& setup, std::shared_ptr<RowStore> right) {
  return std::make_unique<PartitionedJoin>(setup, std::move(right));
}

}  // namespace graphynx
