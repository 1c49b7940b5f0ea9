#include <fmt/format.h>

#include "base/strings.hpp"
#include "graph/bound_model.hpp"
#include "graph/nodes.hpp"

namespace graphynx {
namespace {

template <class List, class Spell>
std::string list_of(const List& list, const Spell& spell) {
  std::vector<std::string> parts;
  parts.reserve(list.size());
  for (const auto& entry : list) parts.push_back(spell(entry));
  return parts.empty() ? "no columns" : join(parts, ", ");
}

std::string describe_slice(const Slice& slice) {
  if (slice.fraction) return fmt::format("each row with a chance of {}", *slice.fraction);
  return fmt::format("{} rows {}", *slice.rows, slice.seed ? "by chance" : fmt::format("after {}", slice.offset));
}

}  // namespace

std::vector<std::string> describe_work(const TypedGraph& graph, const Node& node) {
  using Lines = std::vector<std::string>;
  const auto typed = [&](const auto& entry) {
    return graph.columns[entry.column].name + ": " + graph.columns[entry.column].type.to_string();
  };
  const auto spell = [](const ExprPtr& expr) { return to_string(*expr); };
  const auto read_lines = [&](const Read& read) {
    const Source& source = *read.source;
    const std::size_t others = source.files.size() - 1;
    return Lines{
        fmt::format("{}{}, {} of {} columns", source.files[0].name(),
                    others == 0 ? "" : fmt::format(" and {} more", others), read.fields.size(), source.columns.size()),
        list_of(read.fields, typed)};
  };
  const auto project_lines = [&](const Project& project) {
    Lines lines;
    for (const Definition& each : project.definitions) lines.push_back(typed(each) + " = " + spell(each.value));
    return lines;
  };
  const auto join_lines = [&](const Join& join) {
    return Lines{fmt::format("{} with {} on {}", join_kind_names[static_cast<int>(join.how)],
                             graph.nodes[node.inputs[1]].label.name, list_of(join.left_keys, spell)),
                 "adds " + list_of(join.payload, typed)};
  };
  const auto aggregate_lines = [&](const Aggregate& aggregate) {
    Lines lines{"by " + list_of(aggregate.keys, typed)};
    for (const Aggregate::Measure& each : aggregate.measures) lines.push_back(typed(each));
    return lines;
  };
  const auto by = [&](const std::vector<Sort::Key>& keys) {
    return "by " +
           list_of(keys, [&](const Sort::Key& key) { return spell(key.column) + (key.descending ? " desc" : ""); });
  };
  const auto expect_lines = [&](const Expect& expect) {
    Lines lines;
    for (const Expect::Rule& rule : expect.rules) lines.push_back(rule.name + ": " + spell(rule.condition));
    return lines;
  };
  const auto sort_lines = [&](const Sort& sort) {
    return Lines{by(sort.keys) + (sort.limit ? fmt::format(", keeping the first {}", *sort.limit) : "")};
  };
  const auto model_lines = [&](const Model& model) {
    const Engine& engine = *model.bound->engine;
    return Lines{fmt::format("{} of {}", engine.model->name, list_of(model.inputs, spell)), engine.describe(),
                 "adds " + list_of(model.outputs, typed)};
  };
  const auto kernel_lines = [&](const UserKernel& kernel) {
    std::vector<std::string> versions;
    versions.reserve(kernel.step.versions.size() + 1);
    for (const KernelStep::Version& version : kernel.step.versions) versions.push_back(version.path.string());
    if (kernel.step.function) versions.emplace_back("a C++ function");
    return Lines{fmt::format("{} on {}", join(versions, " or "), list_of(kernel.inputs, spell)),
                 "adds " + list_of(kernel.outputs, typed)};
  };
  return std::visit(
      Overloaded{
          read_lines, project_lines, join_lines, aggregate_lines, sort_lines, model_lines, kernel_lines, expect_lines,
          [&](const Explode& explode) { return Lines{typed(explode)}; },
          [&](const Slice& slice) { return Lines{describe_slice(slice)}; },
          [&](const Concat& concat) { return Lines{fmt::format("{} flows", concat.sources.size())}; },
          [&](const Window& window) { return Lines{by(window.keys), "adds " + list_of(window.functions, typed)}; },
          [&](const Quantiles& all) { return Lines{"by " + list_of(all.keys, typed), list_of(all.measures, typed)}; },
          [&](const Input& input) { return Lines{input.name, list_of(input.fields, typed)}; },
          [&](const Filter& filter) { return Lines{spell(filter.condition)}; },
          [&](const Pack& pack) { return Lines{typed(pack)}; },
          [&](const Write& write) {
            return Lines{write.table.value_or(write.path.string()), join(write.header, ", ")};
          }},
      node.operation);
}

}  // namespace graphynx
