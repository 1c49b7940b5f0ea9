#include "operators/by_key/key_clusters.hpp"

#include "operators/by_key/sorted_work.hpp"

namespace graphynx {

std::vector<KeyCluster> find_clusters(const RowSequence& keys, const Workspace& workspace) {
  const std::vector<SortKey> order = leading_keys(keys.columns());
  if (!is_in_order(keys, order, workspace)) return {};

  // For each run in which a key starts: from the first row that starts one up to the last.
  const std::vector<RowRange> runs = workspace.runs_of(keys);
  std::vector<std::optional<RowRange>> inner(runs.size());
  workspace.for_each(runs.size(), [&](std::size_t run) {
    const Buffer<u8> starts = find_changes(keys, order, runs[run]);
    const std::string_view flags(reinterpret_cast<const char*>(starts.data()), starts.size());
    if (const std::size_t first = flags.find(1); first != std::string_view::npos)
      inner[run] = {runs[run].first + first, flags.rfind(1) - first};
  });

  std::vector<KeyCluster> clusters;
  u64 done = 0;
  const auto add = [&](u64 end, bool has_one_key) {
    if (end != done) clusters.push_back({{done, end - done}, has_one_key});
    done = end;
  };
  for (const std::optional<RowRange>& range : inner) {
    if (!range) continue;
    add(range->first, true);
    add(range->first + range->count, false);
  }
  add(keys.rows(), true);
  return clusters;
}

}  // namespace graphynx
