#pragma once

#include <graphynx/run.hpp>

namespace graphynx {

/// The same options give the same batches, on any number of threads.
struct BatchOptions {
  /// Of each batch but the last. With 0 they come as the run makes them.
  std::size_t rows = 0;
  /// Leaves out a short last batch, and gives every shard the same number of batches.
  bool drop_last = false;
  /// Rows are mixed in a buffer of this many. 0 keeps their order.
  std::size_t shuffle_rows = 0;
  std::uint64_t seed = 0;
  /// This reader gets every `shards`-th row, from the one at index `shard`.
  std::size_t shard = 0;
  std::size_t shards = 1;
  /// If the run is on CUDA, HIP or OpenCL, numbers stay there: see <graphynx/resident.hpp>.
  bool resident = false;
};

/// Runs a graph in the background, a few batches ahead, and hands over the rows of its one `output` step. Those cannot
/// be taken back, so it starts from `Graph::settled`. Dropping it cancels the run.
class GRAPHYNX_API BatchReader {
 public:
  explicit BatchReader(const Graph& graph, BatchOptions options = {}, RunOptions run_options = {}, Tables inputs = {});
  BatchReader(BatchReader&&) noexcept;
  BatchReader& operator=(BatchReader&&) noexcept;
  ~BatchReader();

  const Schema& schema() const;
  /// Empty at the end. If the run fails, this throws once it has given the batches that came before.
  std::optional<Table> next();
  /// Whether `next` would return at once, after waiting at most so long for that.
  bool wait(double seconds) const;
  /// Those of the report's notes that are known before any row is read, without its remarks.
  const std::vector<std::string>& notes() const;
  /// Once `next` has come to the end.
  const Report& report() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace graphynx
