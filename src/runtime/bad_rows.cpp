#include "runtime/bad_rows.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/errors.hpp"
#include "core/origin.hpp"
#include "core/utf8.hpp"
#include "device/groups.hpp"
#include "formats/csv/writer.hpp"
#include "formats/streams.hpp"

namespace graphynx {
namespace {

constexpr std::size_t spool_budget = std::size_t{64} << 10;

// People open rejects in spreadsheets, which would run such a cell.
std::string defused(std::string cell) {
  const std::size_t first = cell.find_first_not_of(' ');
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@\t\r").find(cell[first]) != std::string_view::npos;
  return is_formula ? "'" + cell : std::move(cell);
}

void merge_runs(std::list<Spool>& runs, Compression compression, OutputFile& file) {
  std::string text = "file,line,offset,step,column,reason,raw\n";
  std::multimap<u64, Spool*> heads;
  for (Spool& run : runs) heads.emplace(run.get_number(), &run);
  for (std::string line; !heads.empty();) {
    Spool& run = *heads.extract(heads.begin()).mapped();
    run.get_array(line);
    if (!run.is_used_up()) heads.emplace(run.get_number(), &run);
    text += line;
    if (text.size() > spool_budget) file.write(compress_frame(compression, std::exchange(text, {})));
  }
  file.write(compress_frame(compression, std::move(text)));
}

}  // namespace

BadRows::BadRows(const TypedGraph& graph) : graph_(graph), by_step_(graph.nodes.size()) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Read* read = graph.nodes[id].as<Read>();
    if (read == nullptr && graph.nodes[id].as<Aggregate>() == nullptr) continue;
    first_ids_[id] = static_cast<u32>(origins_.size());
    if (read == nullptr) {
      origins_.push_back({id});
      continue;
    }
    const Source& source = *read->source;
    for (const SourceFile& file : source.files) origins_.push_back({id, &source, &file});
    if (!source.rejects.empty()) files_.try_emplace(source.rejects.lexically_normal(), source.rejects);
  }
  if (origins_.size() > max_origin_ids)
    throw PipelineError(fmt::format("a run can read at most {} files", max_origin_ids));
}

void BadRows::remember_groups(NodeId aggregate, std::shared_ptr<const TableParts> groups) {
  origins_[origin_id_of(aggregate)].groups = std::move(groups);
}

bool BadRows::is_fatal(const LocatedRow& row) const {
  const Source* source = origins_[origin_id(row.bad.origin)].source;
  return source == nullptr || source->rejects.empty();
}

void BadRows::stop_at(const LocatedRow& row) const {
  const BadRow& bad = row.bad;
  const Origin& origin = origins_[origin_id(bad.origin)];
  const StepLabel& step = graph_.nodes[bad.step].label;
  if (origin.source == nullptr) {
    const auto [part, number] = origin.groups->find(origin_offset(bad.origin));
    const std::string group = describe_group(graph_, *graph_.nodes[origin.node].as<Aggregate>(), part, number);
    throw DataError(fmt::format("{}: {}, for {}", step.describe(), bad.reason, group), bad.hint);
  }
  const std::string place = row.line != 0 ? fmt::format("{}:{}", origin.file->name(), row.line)
                                          : fmt::format("{}, byte {}", origin.file->name(), origin_offset(bad.origin));
  const std::string by = bad.step == origin.node ? "" : fmt::format("step {} ({}): ", step.name, step.kind);
  const std::string record = row.line != 0 ? "\n  record: " + quote(row.raw) : "";
  throw DataError(fmt::format("{}: {}{}{}", place, by, bad.reason, record),
                  "add `rejects: bad.csv` to the read step to set such rows aside, or " + bad.hint);
}

void BadRows::add(const std::vector<LocatedRow>& rows) {
  if (rows.empty()) return;
  if (is_fatal(rows[0])) stop_at(rows[0]);
  RejectsFile& rejects = files_.at(origins_[origin_id(rows[0].bad.origin)].source->rejects.lexically_normal());
  if (rejects.runs.empty() || rows[0].bad.origin < rejects.last_origin) rejects.runs.emplace_back(spool_budget);
  for (std::string line; const LocatedRow& row : rows) {
    const std::string cells[] = {defused(origins_[origin_id(row.bad.origin)].file->name()),
                                 row.line == 0 ? "" : std::to_string(row.line),
                                 std::to_string(origin_offset(row.bad.origin)),
                                 defused(graph_.nodes[row.bad.step].label.name),
                                 defused(row.bad.column),
                                 defused(row.bad.reason),
                                 defused(repair_utf8(row.raw))};
    line.clear();
    csv::append_record(line, cells, ',');
    rejects.runs.back().put_number(row.bad.origin);
    rejects.runs.back().put_array(line);
    ++by_step_[row.bad.step];
  }
  rejects.last_origin = rows.back().bad.origin;
  rejects.rows += rows.size();
  total_ += rows.size();
}

void BadRows::add_late(std::vector<LocatedRow> rows) {
  for (LocatedRow& row : rows) {
    if (!is_fatal(row)) {
      late_.add(std::move(row.bad));
    } else if (!earliest_fatal_ || comes_before(row.bad, earliest_fatal_->bad)) {
      earliest_fatal_ = std::move(row);
    }
  }
}

// All rows of a phase come from one read or one aggregate.
void BadRows::end_phase() {
  if (earliest_fatal_) late_.add(earliest_fatal_->bad);
  if (late_.is_empty()) return;
  const Origin& origin = origins_[origin_id(late_.any_origin())];
  late_.drain(origin.source, origin_id_of(origin.node), [&](const std::vector<LocatedRow>& rows) { add(rows); });
}

std::vector<std::pair<OutputFile*, OutputReport>> BadRows::write_files() {
  std::vector<std::pair<OutputFile*, OutputReport>> written;
  for (auto& [path, rejects] : files_) {
    merge_runs(rejects.runs, compression_for(path), rejects.file);
    rejects.file.close();
    written.emplace_back(&rejects.file, OutputReport{path, rejects.rows});
  }
  return written;
}

}  // namespace graphynx
