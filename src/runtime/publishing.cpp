#include "runtime/publishing.hpp"

#include "base/stopping.hpp"
#include "graph/steps.hpp"
#include "io/drafts.hpp"
#include "runtime/earlier_partitions.hpp"

namespace graphynx {

std::vector<OutputReport> publish_outputs(RunState& run) {
  namespace fs = std::filesystem;
  const auto rejects = run.bad_rows.write_files();
  std::set<fs::path> changed;
  for (const auto& [file, summary] : rejects) changed.insert(file->target());
  for (auto& [id, output] : run.outputs) {
    output.finish();
    for (fs::path& target : output.targets()) changed.insert(std::move(target));
  }
  // Each file to remove, with the folder of its write.
  std::map<fs::path, fs::path> earlier;
  for (const auto& [id, output] : run.outputs) {
    const Node& node = run.plan.graph.nodes[id];
    const Write& write = *node.as<Write>();
    if (write.partition_keys.empty()) continue;
    in_step(node.label, [&] {
      for (fs::path& file : partitions_to_remove(write, changed)) earlier.emplace(std::move(file), root_of(write));
    });
  }
  throw_if_stopped(run.options.stop);

  std::vector<OutputReport> reports;
  {
    const auto together = drafts::publishing();
    for (const auto& [file, summary] : rejects) {
      file->publish();
      reports.push_back(summary);
    }
    for (auto& [id, output] : run.outputs) output.publish();
    for (const auto& [file, root] : earlier) {
      changed.insert(resolve_links(fs::absolute(file).parent_path()) / file.filename());
      remove_partition(file, root);
    }
  }
  if (run.options.sync) sync_folders_of({changed.begin(), changed.end()}, run.threads);
  return reports;
}

}  // namespace graphynx
