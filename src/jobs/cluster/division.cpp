#include "jobs/cluster/division.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "graph/step_kind.hpp"
#include "graph/stored_table.hpp"

namespace graphynx::cluster {
namespace {

[[noreturn]] void refuse(const Node& node, const std::string& need, const std::string& hint) {
  throw PipelineError(node.label.describe() + ": it cannot run on a cluster, since " + need, hint);
}

constexpr const char* run_it_apart = "put it after an `aggregate`, or run it on one machine over this job's output";

const Source* source_at(const Script& script, std::size_t at) {
  const auto* read = std::get_if<ReadStep>(&script.steps[at].action);
  return read != nullptr && !read->table ? read->source.get() : nullptr;
}

// What a step depends on.
struct Lineage {
  std::set<std::size_t> reads;
  // The bytes and the place of the largest of those.
  std::pair<u64, std::size_t> largest;
  bool is_grouped = false;
};

std::vector<Lineage> lineages_in(const Script& script) {
  std::vector<Lineage> all(script.steps.size());
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Step& step = script.steps[at];
    if (const Source* source = source_at(script, at)) all[at] = {{at}, {source->stored_bytes(), at}};
    for (const std::size_t input : step.inputs) {
      all[at].reads.insert(all[input].reads.begin(), all[input].reads.end());
      all[at].largest = std::max(all[at].largest, all[input].largest);
    }
    const RowScope scope = row_scope_of(step);
    all[at].is_grouped = scope == RowScope::group || scope == RowScope::repeats ||
                         (!step.inputs.empty() && all[step.inputs[0]].is_grouped);
  }
  return all;
}

}  // namespace

std::vector<std::size_t> reads_to_divide(const Script& script, const std::vector<std::size_t>& roots) {
  const std::vector<Lineage> lineages = lineages_in(script);
  // The input of a join whose rows come in parts. Groups are small, so they may be on the right and yet be divided.
  const auto main_input = [&](const Step& join) -> std::size_t {
    const Lineage& right = lineages[join.inputs[1]];
    return right.is_grouped && right.largest > lineages[join.inputs[0]].largest ? 1 : 0;
  };
  std::vector<bool> flows_on(script.steps.size());
  for (const std::size_t root : roots) flows_on[root] = true;
  std::set<std::size_t> sides;
  for (std::size_t at = flows_on.size(); at-- > 0;) {
    const Step& step = script.steps[at];
    if (!std::holds_alternative<JoinStep>(step.action)) {
      for (const std::size_t input : step.inputs) flows_on[input] = flows_on[input] || flows_on[at];
    } else if (flows_on[at]) {
      const std::size_t main = step.inputs[main_input(step)];
      flows_on[main] = true;
      for (const std::size_t read : lineages[step.inputs[1 - main_input(step)]].reads) {
        if (lineages[read].largest < lineages[main].largest) sides.insert(read);
      }
    }
  }
  std::vector<std::size_t> divided;
  for (std::size_t at = 0; at < flows_on.size(); ++at) {
    if (flows_on[at] && source_at(script, at) != nullptr && !sides.contains(at))
      divided.push_back(script.steps[at].written_at);
  }
  return divided;
}

std::vector<FileRange> ranges_of(const Source& source, std::size_t count, bool cuts_files) {
  const u64 share = source.stored_bytes() / std::max<std::size_t>(count, 1) + 1;
  std::vector<FileRange> ranges;
  // Of the last range, if it may grow.
  std::optional<u64> bytes;
  const auto is_full = [&](u64 more) { return !bytes || *bytes + more / 2 > share; };
  for (u32 index = 0; index < source.files.size(); ++index) {
    const SourceFile& file = source.files[index];
    if (!cuts_files || !source.traits.has_row_groups || file.stored_bytes <= share || file.stored->groups.empty()) {
      if (is_full(file.stored_bytes)) {
        ranges.push_back({index});
        bytes = 0;
      }
      ranges.back().end = index + 1;
      *bytes += file.stored_bytes;
      continue;
    }
    bytes.reset();
    for (u32 group = 0; group < file.stored->groups.size(); ++group) {
      const u64 size = std::ranges::binary_search(file.skipped_groups, group) ? 0 : file.stored->groups[group].bytes;
      if (is_full(size)) {
        ranges.push_back({index, index + 1, group});
        bytes = 0;
      }
      ranges.back().end_group = group + 1;
      *bytes += size;
    }
    bytes.reset();
  }
  return ranges;
}

Division::Division(const TypedGraph& graph) : reads_of_(graph.nodes.size()), is_merge_(graph.nodes.size()) {
  for (NodeId id = 0; id < graph.nodes.size(); ++id) add(graph, id);
  order_reads(graph);
}

void Division::add(const TypedGraph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const NodeTraits traits = node.traits();
  const bool has_parts = std::ranges::any_of(node.inputs, [&](NodeId input) { return is_spread(input); });
  if (traits.in_parts == NodeTraits::InParts::refused && (has_parts || node.inputs.empty()))
    refuse(node, std::string(traits.refusal), traits.remedy.empty() ? run_it_apart : std::string(traits.remedy));
  if (node.as<Read>() != nullptr && node.varies) reads_of_[id] = {id};
  if (!has_parts) return;

  // A window over whole groups has become a join of the rows with their groups.
  if (node.as<Join>() != nullptr && node.as<Join>()->nulls_match && graph.nodes[node.inputs[1]].varies &&
      is_spread(node.inputs[0]))
    refuse(node, "a window needs its rows shuffled by key", run_it_apart);
  if (node.as<Join>() != nullptr && is_spread(node.inputs[1]))
    refuse(node, "it needs all rows of the divided input at once",
           "use an inner, left, semi, anti or as-of join, with the larger table on the left");
  if (node.as<Join>() != nullptr && graph.nodes[node.inputs[1]].varies)
    refuse(node, "its right side is made from the divided input", "write that side in one job, and join it in another");
  is_merge_[id] = traits.in_parts == NodeTraits::InParts::merged;
  if (is_merge_[id]) return;
  for (const NodeId input : std::span(node.inputs).first(node.as<Concat>() != nullptr ? node.inputs.size() : 1)) {
    if (!is_spread(input)) refuse(node, "only some of its inputs are divided", run_it_apart);
    reads_of_[id].insert(reads_of_[id].end(), reads_of_[input].begin(), reads_of_[input].end());
  }
}

// Parts are merged in one order, which must suit every concat.
void Division::order_reads(const TypedGraph& graph) {
  std::vector<std::vector<NodeId>> orders = reads_of_;
  std::ranges::stable_sort(orders, std::greater(), &std::vector<NodeId>::size);
  for (const NodeId read : orders | std::views::join) {
    if (std::ranges::count(reads_, read) == 0) reads_.push_back(read);
  }
  const auto place_of = [&](NodeId read) { return std::ranges::find(reads_, read); };
  for (NodeId id = 0; id < reads_of_.size(); ++id) {
    if (std::ranges::adjacent_find(reads_of_[id], std::greater_equal(), place_of) != reads_of_[id].end())
      refuse(graph.nodes[id], "it takes the rows of one read twice, or in another order than other steps do",
             run_it_apart);
  }
}

std::vector<Portion> Division::portions(const TypedGraph& graph, std::size_t count) const {
  const auto source_of = [&](NodeId read) -> const Source& { return *graph.nodes[read].as<Read>()->source; };
  u64 total = 1;
  for (const NodeId read : reads_) total += source_of(read).stored_bytes();
  std::vector<Portion> all;
  for (const NodeId read : reads_) {
    const double share = static_cast<double>(source_of(read).stored_bytes()) / static_cast<double>(total);
    for (const FileRange& range : ranges_of(source_of(read), std::llround(share * static_cast<double>(count)), true))
      all.push_back({read, range});
  }
  return all;
}

}  // namespace graphynx::cluster
