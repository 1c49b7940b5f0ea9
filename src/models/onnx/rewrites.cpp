#include "models/onnx/rewrites.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "models/onnx/graph_fields.hpp"
#include "models/onnx/wire.hpp"
#include "models/ops/node.hpp"

// The numbers are the field numbers of onnx.proto.
namespace graphynx::onnx {
namespace {

std::vector<std::string> texts_numbered(std::string_view message, u64 number) {
  std::vector<std::string> texts;
  for_each_field(message, [&](const WireField& field) {
    if (field.number() == number) texts.emplace_back(field.bytes());
  });
  return texts;
}

i64 axis_of_lookup(std::string_view node) {
  i64 axis = 0;
  for (const std::string& attribute : texts_numbered(node, 5)) {
    for_each_field(attribute, [&](const WireField& field) {
      if (field.number() == 3 && child(attribute, 1) == "axis") axis = field.integer();
    });
  }
  return axis;
}

std::string with_graph(std::string_view model, std::string_view graph) {
  std::string rewritten;
  for_each_field(model, [&](const WireField& field) {
    if (field.number() != 7) rewritten += field.whole();
  });
  return rewritten += bytes_field(7, graph);
}

}  // namespace

std::optional<std::string> without_zip_maps(std::string_view model) {
  std::set<std::string_view> maps;
  std::string graph;
  for_each_field(child(model, 7), [&](const WireField& field) {
    if (field.number() != 1 || child(field.bytes(), 4) != "ZipMap") return;
    maps.insert(child(field.bytes(), 2));
  });
  if (maps.empty()) return {};
  for_each_field(child(model, 7), [&](const WireField& field) {
    const bool is_node = field.number() == 1;
    const std::string_view name =
        is_node || field.number() == 12 || field.number() == 13 ? child(field.bytes(), is_node ? 2 : 1) : "";
    if (is_node && child(field.bytes(), 4) == "Identity" && maps.contains(child(field.bytes(), 1))) maps.insert(name);
    if (!maps.contains(name)) {
      graph += field.whole();
    } else {
      graph += is_node ? node_field("Identity", {std::string(child(field.bytes(), 1))}, name)
                       : port_field(field.number(), name, DType::f32, {});
    }
  });
  const std::string rewritten = with_graph(model, graph);
  bool has_default_opset = false;
  for_each_field(model, [&](const WireField& field) {
    has_default_opset = has_default_opset || (field.number() == 8 && child(field.bytes(), 1).empty());
  });
  return has_default_opset ? rewritten : rewritten + bytes_field(8, integer_field(2, 13));
}

bool Lookup::is_in_range(const Tensor& given_indices, const Tensor& given_shape) const {
  const i64 size = given_shape.values<i64>()[checked_axis(axis, given_shape.size())];
  const Tensor wide = given_indices.to(DType::i64);
  return std::ranges::all_of(wide.values<i64>(), [&](i64 index) { return index >= -size && index < size; });
}

std::optional<std::string> with_lookups_shown(std::string_view model, std::vector<Lookup>& lookups) {
  const std::string_view graph = child(model, 7);
  // What is the same for all values of the inputs. Exporters look up many sizes in shapes.
  std::set<std::string> fixed{""};
  for_each_field(graph, [&](const WireField& field) {
    if (field.number() == 5) fixed.emplace(child(field.bytes(), 8));
  });
  std::string added;
  const auto show = [&](std::string_view op, const std::string& value) {
    std::string name = fmt::format("graphynx.lookup{}.{}", lookups.size(), op);
    added += node_field(op, {value}, name) + bytes_field(12, bytes_field(1, name));
    return name;
  };
  for_each_field(graph, [&](const WireField& field) {
    if (field.number() != 1) return;
    const std::string_view node = field.bytes();
    const std::string_view op = child(node, 4);
    const std::vector<std::string> inputs = texts_numbered(node, 1);
    const auto is_fixed = [&](const std::string& name) { return fixed.contains(name); };
    // A subgraph may read values that its node does not list.
    const bool has_subgraph = op == "If" || op == "Loop" || op == "Scan";
    if (op == "Shape" || op == "Size" || (!has_subgraph && std::ranges::all_of(inputs, is_fixed))) {
      for (std::string& output : texts_numbered(node, 2)) fixed.insert(std::move(output));
    } else if ((op == "Gather" || op == "GatherElements") && inputs.size() == 2 && !is_fixed(inputs[1])) {
      lookups.push_back({show("Identity", inputs[1]), show("Shape", inputs[0]), axis_of_lookup(node)});
    }
  });
  if (added.empty()) return {};
  return with_graph(model, std::string(graph) + added);
}

}  // namespace graphynx::onnx
