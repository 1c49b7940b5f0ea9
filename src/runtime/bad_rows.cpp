#include "runtime/bad_rows.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/errors.hpp"
#include "columns/origin.hpp"
#include "operators/aggregate/group_results.hpp"

namespace graphynx {

void narrow_to_readers(Audience& audience, const Source& source, const std::filesystem::path& destination) {
  for (const SourceFile& file : source.files) {
    if (!file.is_in_memory) audience.narrow_to(file.path, destination);
  }
}

BadRows::BadRows(const TypedGraph& graph, const RunLinks& links, bool syncs)
    : graph_(graph), links_(links), syncs_(syncs), by_step_(graph.nodes.size()) {
  // Reads may share a file under different names. Only those who can read all their inputs may read it.
  std::map<std::filesystem::path, std::pair<std::filesystem::path, Audience>> wanted;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Read* read = graph.nodes[id].as<Read>();
    if (!graph.nodes[id].inputs.empty() && graph.nodes[id].as<Aggregate>() == nullptr) continue;
    first_ids_[id] = static_cast<u32>(origins_.size());
    if (read == nullptr) {
      origins_.push_back({id});
      continue;
    }
    const Source& source = *read->source;
    for (const SourceFile& file : source.files) origins_.push_back({id, &source, &file});
    if (source.rejects.empty() || (links.makes_file && !links.makes_file(id))) continue;
    const std::filesystem::path real = resolve_links(source.rejects);
    auto& [path, audience] = wanted.try_emplace(real, source.rejects, Audience()).first->second;
    narrow_to_readers(audience, source, real);
    file_of_[id] = path.lexically_normal();
  }
  for (const auto& [real, file] : wanted)
    files_.try_emplace(file.first.lexically_normal(), file.first, syncs, file.second);
  if (origins_.size() > max_origin_ids)
    throw PipelineError(fmt::format("a run can read at most {} files", max_origin_ids));
}

void BadRows::remember_groups(NodeId aggregate, std::shared_ptr<const RowStore> groups) {
  origins_[origin_id_of(aggregate)].groups = std::move(groups);
}

bool BadRows::is_fatal(const LocatedRow& row) const {
  const Source* source = origins_[origin_id(row.bad.origin)].source;
  return source == nullptr || source->rejects.empty();
}

std::string BadRows::place_of(const LocatedRow& row) const {
  const SourceFile& file = *origins_[origin_id(row.bad.origin)].file;
  return row.line != 0 ? fmt::format("{}{}{}", file.name(), file.stored ? ", row " : ":", row.line)
                       : fmt::format("{}, byte {}", file.name(), origin_offset(row.bad.origin));
}

std::pair<std::string, std::string> BadRows::find(u64 origin) const {
  const NodeId id = origins_.at(origin_id(origin)).node;
  const Node& node = graph_.nodes[id];
  if (const auto* input = node.as<Input>())
    return {fmt::format("the row at index {} of the table {}", origin_offset(origin), quote(input->name)), ""};
  if (node.as<Read>() == nullptr)
    return {fmt::format("group {} of step {}", origin_offset(origin) + 1, node.label.name), ""};
  std::pair<std::string, std::string> found;
  LateRows one;
  one.add({id, origin, {}, {}, {}});
  const u32 file = origin_id(origin) - origin_id_of(id);
  one.drain(node.as<Read>(), origin_id_of(id), {file, file + 1},
            [&](const std::vector<LocatedRow>& rows) { found = {place_of(rows[0]), rows[0].raw}; });
  return found;
}

void BadRows::stop_at(const LocatedRow& row) const {
  const BadRow& bad = row.bad;
  const Origin& origin = origins_[origin_id(bad.origin)];
  const StepLabel& step = graph_.nodes[bad.step].label;
  if (const auto* input = graph_.nodes[origin.node].as<Input>()) {
    throw DataError(fmt::format("{}: {}, in the row at index {} of the table {}", step.describe(), bad.reason,
                                origin_offset(bad.origin), quote(input->name)),
                    bad.hint);
  }
  if (origin.source == nullptr) {
    const std::size_t part = origin.groups->part_of(origin_offset(bad.origin));
    const Table keys =
        to_table(origin.groups->get(part).slice(origin_offset(bad.origin) - origin.groups->first_row_of(part), 1));
    const std::string group = describe_group(graph_, *graph_.nodes[origin.node].as<Aggregate>(), keys, 0);
    throw DataError(fmt::format("{}: {}, for {}", step.describe(), bad.reason, group), bad.hint);
  }
  const std::string by = bad.step == origin.node ? "" : fmt::format("step {} ({}): ", step.name, step.kind);
  const std::string record = row.line != 0 ? "\n  record: " + quote(row.raw) : "";
  throw DataError(fmt::format("{}: {}{}{}", place_of(row), by, bad.reason, record),
                  "add `rejects: bad.csv` to the read step to set such rows aside, or " + bad.hint);
}

Rejects BadRows::format_rejects(const std::vector<LocatedRow>& rows) const {
  Rejects rejects;
  if (rows.empty()) return rejects;
  if (is_fatal(rows[0])) stop_at(rows[0]);
  for (const LocatedRow& row : rows) {
    const std::string file = origins_[origin_id(row.bad.origin)].file->name();
    rejects.lines.add({file, row.line, graph_.nodes[row.bad.step].label.name, row.bad, row.raw});
    rejects.steps.push_back(row.bad.step);
  }
  return rejects;
}

void BadRows::add(const Rejects& rejects) {
  if (rejects.steps.empty()) return;
  for (const NodeId step : rejects.steps) ++by_step_[step];
  total_ += rejects.steps.size();
  if (links_.divert_rejects) return links_.divert_rejects(rejects);
  files_.at(file_of_.at(origins_[origin_id(rejects.lines.lines[0].origin)].node)).add(rejects.lines);
}

void BadRows::add_late(std::vector<LocatedRow> rows) {
  for (LocatedRow& row : rows) {
    if (links_.input_faults != nullptr &&
        graph_.nodes[origins_[origin_id(row.bad.origin)].node].as<Input>() != nullptr) {
      ++by_step_[row.bad.step];
      links_.input_faults->push_back(std::move(row.bad));
    } else if (!is_fatal(row)) {
      LateRows& late = late_[origins_[origin_id(row.bad.origin)].node];
      late.add(std::move(row.bad));
    } else if (!earliest_fatal_ || comes_before(row.bad, earliest_fatal_->bad)) {
      earliest_fatal_ = std::move(row);
    }
  }
}

void BadRows::end_phase() {
  if (earliest_fatal_) late_[origins_[origin_id(earliest_fatal_->bad.origin)].node].add(earliest_fatal_->bad);
  for (auto& [node, late] : std::exchange(late_, {}))
    late.drain(graph_.nodes[node].as<Read>(), origin_id_of(node), links_.range_for(graph_, node),
               [&](const std::vector<LocatedRow>& rows) { add(format_rejects(rows)); });
}

std::vector<std::pair<OutputFile*, OutputReport>> BadRows::write_files() {
  std::vector<std::pair<OutputFile*, OutputReport>> written;
  written.reserve(files_.size());
  for (auto& [path, rejects] : files_) written.emplace_back(&rejects.finish(), OutputReport{path, rejects.rows()});
  return written;
}

void BadRows::publish_files() {
  std::vector<std::filesystem::path> targets;
  for (const auto& [file, summary] : write_files()) {
    file->publish();
    targets.push_back(file->target());
  }
  if (syncs_) sync_folders_of(targets);
}

}  // namespace graphynx
