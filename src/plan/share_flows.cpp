#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "graph/node_kind.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Two reads can be shared if they find the same bad rows. A column whose type is only guessed finds no bad rows.
std::optional<std::string> signature_of(const Read& read) {
  const Source& source = *read.source;
  if (!source.rejects.empty()) return {};
  std::string signature = fmt::format("{} {}", static_cast<int>(source.format), fmt::join(source.options.names, ","));
  for (const SourceFile& file : source.files) signature += '\0' + file.path.string();
  for (const SourceColumn& column : source.columns) signature += ' ' + column.column_type().to_string();
  for (const Read::Field& field : read.fields) {
    if (source.columns[field.position].is_checked()) signature += fmt::format(" {}", field.position);
  }
  return signature;
}

// Equal for nodes that do the same to the same rows. A node that can fault keeps its own name for the rejects.
std::optional<std::string> signature_of(Node& node) {
  std::optional<std::string> signature =
      node.as<Read>() != nullptr ? signature_of(*node.as<Read>())
                                 : with_kind(node, [](const auto& kind, const auto& own) {
                                     return kind.identity != nullptr ? std::optional(kind.identity(own)) : std::nullopt;
                                   });
  if (!signature || can_fault(node)) return {};
  *signature += fmt::format("|{} {} {} {} {}|", node.kind_name(), node.is_helper, node.is_aside, node.device,
                            fmt::join(node.inputs, ","));
  // A projection may give its rows another origin.
  if (node.as<Project>() != nullptr) *signature += fmt::format("{}|", node.origin);
  for_each_expression(node, [&](const ExprPtr& expr) { *signature += to_string(*expr, true) + ";"; });
  for_each_taken_column(node,
                        [&](std::size_t /*input*/, ColumnId column) { *signature += fmt::format(" {}", column); });
  return signature;
}

class Sharing {
 public:
  explicit Sharing(TypedGraph& graph)
      : graph_(graph), node_for_(graph.nodes.size()), column_for_(graph.columns.size()) {
    std::iota(node_for_.begin(), node_for_.end(), 0);
    std::iota(column_for_.begin(), column_for_.end(), 0);
  }

  void run() {
    std::vector<NodeId> kept;
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      Node& node = graph_.nodes[id];
      if (kept.size() != id) redirect(node);
      const NodeId first = first_like(id);
      if (first == id || !absorb(graph_.nodes[first], node)) {
        kept.push_back(id);
        continue;
      }
      node_for_[id] = first;
      column_for_[node.origin] = graph_.nodes[first].origin;
      graph_.nodes[first].twins.emplace_back(node.step, node.label);
    }
    if (kept.size() != graph_.nodes.size()) reorder_nodes(graph_, kept);
  }

 private:
  // Signatures are slow to make, so a node gets one only once another has the same inputs, or starts at the same file.
  NodeId first_like(NodeId id) {
    const Node& node = graph_.nodes[id];
    const Read* read = node.as<Read>();
    const bool has_file = read != nullptr && !read->source->files.empty();
    const auto [entry, is_alone] =
        unsigned_.try_emplace({node.inputs, has_file ? read->source->files[0].path.string() : ""}, id);
    if (is_alone) return id;
    if (const std::optional<NodeId> earlier = std::exchange(entry->second, {})) sign(*earlier);
    return sign(id);
  }

  // Gives the first node with the same signature.
  NodeId sign(NodeId id) {
    const std::optional<std::string> signature = signature_of(graph_.nodes[id]);
    return signature ? first_with_.try_emplace(*signature, id).first->second : id;
  }

  void redirect(Node& node) const {
    for (NodeId& input : node.inputs) input = node_for_[input];
    node.origin = column_for_[node.origin];
    for_each_expression(node, [&](ExprPtr& whole) {
      whole = rewrite(whole, [&](const ExprPtr& expr) -> ExprPtr {
        if (expr->form != Expr::Form::column || column_for_[expr->column] == expr->column) return expr;
        auto renamed = std::make_shared<Expr>(*expr);
        renamed->column = column_for_[expr->column];
        return renamed;
      });
    });
    for_each_taken_column(node, [&](std::size_t /*input*/, ColumnId& column) { column = column_for_[column]; });
  }

  bool absorb(Node& first, const Node& twin) {
    if (auto* read = std::get_if<Read>(&first.operation)) return absorb_fields(*read, *twin.as<Read>());
    const std::vector<ColumnId> kept = defined_columns(first);
    const std::vector<ColumnId> dropped = defined_columns(twin);
    for (std::size_t i = 0; i < kept.size(); ++i) column_for_[dropped[i]] = kept[i];
    return true;
  }

  // A column that both use must be read alike. With no rejects file, a bad row stops the run whichever finds it.
  bool absorb_fields(Read& first, const Read& twin) {
    const auto is_alike = [](const SourceFile& a, const SourceFile& b) {
      return *a.layout == *b.layout && a.data_offset == b.data_offset && a.encoding == b.encoding &&
             a.folder_values == b.folder_values &&
             (a.styles && b.styles ? *a.styles == *b.styles : a.styles == b.styles) && a.json == b.json &&
             (!(a.is_in_memory || b.is_in_memory) || a.stored == b.stored);
    };
    if (!std::ranges::equal(first.source->files, twin.source->files, is_alike) ||
        first.source->options.keep_total_row != twin.source->options.keep_total_row)
      return false;
    auto source = std::make_shared<Source>(*first.source);
    std::vector<Read::Field> fields = first.fields;
    std::vector<std::pair<ColumnId, ColumnId>> renames;
    for (const Read::Field& field : twin.fields) {
      const SourceColumn& column = twin.source->columns[field.position];
      const auto place = std::ranges::lower_bound(fields, field.position, {}, &Read::Field::position);
      if (place == fields.end() || place->position != field.position) {
        fields.insert(place, field);
        source->columns[field.position] = column;
      } else if (source->columns[field.position].strictness == column.strictness &&
                 source->columns[field.position].type == column.type &&
                 source->columns[field.position].style == column.style &&
                 source->columns[field.position].is_stored == column.is_stored) {
        renames.emplace_back(field.column, place->column);
      } else {
        return false;
      }
    }
    for (const auto& [from, to] : renames) column_for_[from] = to;
    first = {std::move(source), std::move(fields)};
    return true;
  }

  TypedGraph& graph_;
  std::vector<NodeId> node_for_;
  std::vector<ColumnId> column_for_;
  // By inputs and first file: the only such node so far.
  std::map<std::pair<std::vector<NodeId>, std::string>, std::optional<NodeId>> unsigned_;
  std::unordered_map<std::string, NodeId> first_with_;
};

}  // namespace

void share_flows(TypedGraph& graph) { Sharing(graph).run(); }

}  // namespace graphynx
