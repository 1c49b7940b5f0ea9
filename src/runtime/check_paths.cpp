#include "runtime/check_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "graph/bound_model.hpp"
#include "io/file.hpp"
#include "io/file_patterns.hpp"
#include "io/partitions.hpp"
#include "io/path_text.hpp"
#include "runtime/earlier_partitions.hpp"

namespace graphynx {
namespace {

// `output` is the path of the write, with the links in its folders followed.
bool may_be_partition_of(const Write& write, const std::filesystem::path& output, const std::filesystem::path& path) {
  std::filesystem::path folder = path.parent_path();
  for (std::size_t key = write.partition_keys.size(); key-- > 0; folder = folder.parent_path()) {
    const std::optional<Partition> partition = parse_partition_folder(folder.filename().string());
    if (!partition || partition->first != write.partition_keys[key]->name) return false;
  }
  return folder / path.filename() == output;
}

// Readers match a folder's key to a column in any case, and would take the column for the key.
void check_partition_keys(const Write& write, const StepLabel& label) {
  for (const ExprPtr& key : write.partition_keys) {
    for (const std::string& name : write.header) {
      if (to_lower(name) != to_lower(key->name)) continue;
      throw PipelineError(fmt::format("{}: the key {} would be read back as the column {}", label.describe(),
                                      quote(key->name), quote(name)),
                          "rename one of them");
    }
  }
}

enum class PathUse : u8 { input, rejects, output, reserved };
using Uses = std::map<std::filesystem::path, std::pair<PathUse, std::string>>;

// These would fail only as their drafts are renamed, when other outputs have been replaced already.
void check_that_all_can_be_made(const Uses& uses) {
  for (auto each = uses.begin(); each != uses.end(); ++each) {
    const auto& [path, use] = *each;
    if (std::error_code ignored; use.first == PathUse::input || std::filesystem::is_directory(path, ignored)) continue;
    if (path.filename().native().size() > NAME_MAX)
      throw PipelineError(fmt::format("{}: the name {} is longer than {} bytes", use.second,
                                      quote(path.filename().string()), NAME_MAX));
    // What is inside a folder comes right after it.
    const auto next = std::next(each);
    if (next == uses.end() || next->second.first == PathUse::input || !is_within(next->first, path)) continue;
    throw PipelineError(
        fmt::format("{}: {} is also the folder of a file of {}", use.second, path.string(), next->second.second),
        "give each output a path of its own");
  }
}

}  // namespace

void check_paths(const TypedGraph& graph, const RunOptions& options) {
  Uses uses;
  const auto claim = [&](const std::filesystem::path& path, PathUse use, const std::string& user) {
    if (path.empty() || path == "/dev/null" || (path == "-" && use == PathUse::input)) return;
    refuse_url(path.string());
    const auto [entry, is_new] = uses.try_emplace(resolve_links(path), use, user);
    const auto& [earlier_use, earlier_user] = entry->second;
    if (is_new || (use == earlier_use && (use == PathUse::input || use == PathUse::rejects))) return;
    const std::string how =
        earlier_use == PathUse::reserved ? "" : (earlier_use == PathUse::input ? "read by " : "written by ");
    throw PipelineError(
        user + ": " + (path == "-" ? "standard output" : path.string()) + " is also " + how + earlier_user,
        "give each output a path of its own");
  };
  for (const std::filesystem::path& file : graph.pipeline_files)
    uses.try_emplace(resolve_links(file), PathUse::reserved, "the pipeline file");
  for (const auto& [path, name] : options.reserved_files) claim(path, PathUse::reserved, name);
  std::set<std::string> tables;
  for (const Node& node : graph.nodes) {
    if (const auto* write = node.as<Write>()) {
      claim(write->path, PathUse::output, node.label.describe());
      if (write->table && !tables.insert(*write->table).second)
        throw PipelineError(node.label.describe() + ": another output is named " + quote(*write->table),
                            "rename one of them");
    }
    if (const auto* model = node.as<Model>()) {
      for (const std::filesystem::path& file : model->bound->engine->model->files)
        claim(file, PathUse::input, node.label.describe());
    }
    if (const auto* kernel = node.as<UserKernel>()) {
      for (const KernelStep::Version& version : kernel->step.versions) {
        if (version.is_file) claim(version.path, PathUse::input, node.label.describe());
      }
    }
    if (const auto* read = node.as<Read>()) {
      for (const SourceFile& file : read->source->files) {
        if (!file.is_in_memory) claim(file.path, PathUse::input, node.label.describe());
      }
      claim(read->source->options.schema_file, PathUse::input, node.label.describe());
      claim(read->source->rejects, PathUse::rejects, node.label.describe());
    }
  }
  claim(options.trace, PathUse::output, "the trace");
  for (const Node& node : graph.nodes) {
    const Write* write = node.as<Write>();
    if (write == nullptr || write->partition_keys.empty()) continue;
    check_partition_keys(*write, node.label);
    const std::filesystem::path output = resolve_links(root_of(*write)) / write->path.filename();
    for (const auto& [path, use] : uses) {
      const bool may_be_deleted = write->options.existing == ExistingPartitions::replace &&
                                  use.first != PathUse::output && may_be_earlier_partition(output, path);
      if (may_be_deleted || may_be_partition_of(*write, output, path))
        claim(path, PathUse::output, node.label.describe());
    }
  }
  check_that_all_can_be_made(uses);
}

}  // namespace graphynx
