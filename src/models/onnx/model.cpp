#include "models/onnx/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "base/errors.hpp"
#include "base/utf8.hpp"
#include "io/file.hpp"
#include "models/onnx/wire.hpp"

// The numbers in the switches are the field numbers of onnx.proto.
namespace graphynx::onnx {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<i64, DType::Id> numbered_types[] = {
    {1, DType::f32},  {2, DType::u8},   {3, DType::i8},   {4, DType::u16},     {5, DType::i16},
    {6, DType::i32},  {7, DType::i64},  {8, DType::text}, {9, DType::boolean}, {10, DType::f16},
    {11, DType::f64}, {12, DType::u32}, {13, DType::u64}, {16, DType::bf16}};
constexpr int deepest_subgraph = 32;

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::string text_of(std::string_view bytes) { return repair_utf8(bytes); }

bool is_within(const fs::path& file, const fs::path& folder) {
  const fs::path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

std::optional<Shape> parse_shape(std::string_view tensor_type) {
  std::optional<std::vector<Dim>> dims;
  for_each_field(tensor_type, [&](const WireField& field) {
    if (field.number() == 2) dims.emplace();
  });
  for_each_field(child(tensor_type, 2), [&](const WireField& entry) {
    if (entry.number() != 1) return;
    Dim& dim = dims->emplace_back(Dim::dynamic());
    for_each_field(entry.bytes(), [&](const WireField& field) {
      // Some exporters write -1 for an unknown size.
      if (field.number() == 1 && field.integer() >= 0) dim = field.integer();
    });
  });
  return dims ? std::optional(Shape(*dims)) : std::nullopt;
}

Port parse_port(std::string_view message) {
  const std::string_view tensor_type = child(child(message, 2), 1);
  Port port{text_of(child(message, 1)), 0, parse_shape(tensor_type)};
  for_each_field(tensor_type, [&](const WireField& field) {
    if (field.number() == 1) port.type = field.integer();
  });
  return port;
}

class Parser {
 public:
  explicit Parser(const fs::path& path) : path_(path) {}

  Model run(std::string_view bytes) && {
    parse_graph(child(bytes, 7), model_, 0);
    bool has_opset = false;
    for_each_field(bytes, [&](const WireField& field) {
      if (field.number() == 14) model_.metadata[text_of(child(field.bytes(), 1))] = text_of(child(field.bytes(), 2));
      // A function's nodes may name files too.
      if (field.number() == 25)
        for_each_field(field.bytes(), [&](const WireField& part) {
          if (part.number() == 7) parse_node(part.bytes(), 1);
        });
      if (field.number() != 8) return;
      has_opset = true;
      for_each_field(is_default_domain(child(field.bytes(), 1)) ? field.bytes() : "", [&](const WireField& part) {
        if (part.number() == 2) model_.opset = part.integer();
      });
    });
    model_.producer = text_of(child(bytes, 2));
    model_.has_hidden_lookups = model_.has_hidden_lookups || !std::ranges::includes(constants_, hidden_indices_);
    if (!has_opset || model_.outputs.empty())
      throw PipelineError("this is not an ONNX model: it lacks an opset or outputs", "check that the file is whole");
    return std::move(model_);
  }

 private:
  struct Stored {
    std::string_view raw;
    std::vector<f32> floats;
    std::vector<f64> doubles;
    std::vector<i64> integers;
    std::vector<std::string> texts;
    std::map<std::string_view, std::string_view> external;
  };

  // A download cache keeps a model as a link, and its data as links to beside that link's target.
  fs::path external_file(std::string_view location) {
    const fs::path folder = fs::absolute(path_).lexically_normal().parent_path();
    const fs::path file = (folder / location).lexically_normal();
    std::error_code error;
    const fs::path real = fs::weakly_canonical(file, error);
    if (location.find('\0') != std::string_view::npos || !is_within(file, folder) ||
        !(is_within(real, fs::weakly_canonical(folder, error)) ||
          is_within(real, fs::weakly_canonical(path_, error).parent_path())))
      throw PipelineError(fmt::format("its external data {} is outside its folder", quote(location)),
                          "keep a model's files together");
    if (!fs::is_regular_file(file, error))
      throw PipelineError(fmt::format("its external data {} is not there", quote(location)),
                          "keep a model's files together");
    if (std::ranges::count(model_.files, file) == 0) model_.files.push_back(file);
    return file;
  }

  std::optional<Tensor> decode(const Literal& literal, Dims dims, Stored stored) {
    const std::optional<File> file =
        stored.external.empty() ? std::nullopt : std::optional(File::open(external_file(stored.external["location"])));
    const std::optional<DType> type = dtype_numbered(literal.type);
    if (!type) return {};
    const auto count = static_cast<u64>(count_of(dims));
    const auto require = [&](bool is_whole) {
      if (!is_whole)
        throw PipelineError(fmt::format("the tensor {} is damaged: its data does not fill {}", quote(literal.name),
                                        shape_of(dims).to_string()));
    };
    const u64 bytes = count * type->size();
    u64 offset = 0;
    std::from_chars(stored.external["offset"].begin(), stored.external["offset"].end(), offset);
    if (!stored.floats.empty())
      stored.raw = {reinterpret_cast<const char*>(stored.floats.data()), stored.floats.size() * sizeof(f32)};
    if (!stored.doubles.empty())
      stored.raw = {reinterpret_cast<const char*>(stored.doubles.data()), stored.doubles.size() * sizeof(f64)};
    require(*type == DType::text ? stored.texts.size() == count
                                 : (file ? offset <= file->size() && bytes <= file->size() - offset
                                         : stored.raw.size() == bytes || stored.integers.size() == count));

    Tensor tensor = uninitialized_tensor(*type, dims);
    const std::span into(static_cast<char*>(tensor.data()), bytes);
    if (*type == DType::text) {
      std::ranges::move(stored.texts, tensor.texts().begin());
    } else if (file) {
      require(file->read_at(offset, into) == bytes);
    } else if (stored.raw.size() == bytes) {
      std::ranges::copy(stored.raw, into.begin());
    } else {
      // f16 and bf16 are there as their bits.
      for (u64 i = 0; i < count; ++i) std::memcpy(&into[i * type->size()], &stored.integers[i], type->size());
    }
    if (*type == DType::boolean) std::ranges::replace_if(into, std::identity(), 1);
    return tensor;
  }

  Literal parse_tensor(std::string_view message) {
    Literal literal;
    Dims dims;
    Stored stored;
    for_each_field(message, [&](const WireField& field) {
      switch (field.number()) {
        case 1: field.append_to(dims); break;
        case 2: literal.type = field.integer(); break;
        case 4: field.append_to(stored.floats); break;
        case 5:
        case 7:
        case 11: field.append_to(stored.integers); break;
        case 6: stored.texts.push_back(text_of(field.bytes())); break;
        case 8: literal.name = text_of(field.bytes()); break;
        case 9: stored.raw = field.bytes(); break;
        case 10: field.append_to(stored.doubles); break;
        case 13: stored.external[child(field.bytes(), 1)] = child(field.bytes(), 2); break;
        default: break;
      }
    });
    literal.value = decode(literal, std::move(dims), std::move(stored));
    return literal;
  }

  // We run neither subgraphs nor sparse tensors, but read them to learn which files they name.
  void pass_over_sparse(std::string_view message) {
    for (const int part : {1, 2}) parse_tensor(child(message, part));
  }

  Attribute parse_attribute(std::string_view message, int depth) {
    Attribute attribute;
    i64 kind = 0;
    std::vector<f32> floats;
    std::vector<i64> integers;
    std::vector<std::string> texts;
    Literal tensor;
    Model subgraph;
    for_each_field(message, [&](const WireField& field) {
      switch (field.number()) {
        case 1: attribute.name = text_of(field.bytes()); break;
        case 2:
        case 7: field.append_to(floats); break;
        case 3:
        case 8: field.append_to(integers); break;
        case 4:
        case 9: texts.push_back(text_of(field.bytes())); break;
        case 5:
        case 10: tensor = parse_tensor(field.bytes()); break;
        case 6:
        case 11: parse_graph(field.bytes(), subgraph, depth + 1); break;
        case 20: kind = field.integer(); break;
        case 22:
        case 23: pass_over_sparse(field.bytes()); break;
        default: break;
      }
    });
    // A writer may leave out a value that is zero.
    switch (kind) {
      case 1: attribute.value = floats.empty() ? 0.0F : floats.back(); break;
      case 2: attribute.value = integers.empty() ? i64{0} : integers.back(); break;
      case 3: attribute.value = texts.empty() ? "" : texts.back(); break;
      case 4: attribute.value = std::move(tensor); break;
      case 6: attribute.value = std::move(floats); break;
      case 7: attribute.value = std::move(integers); break;
      case 8: attribute.value = std::move(texts); break;
      default: break;
    }
    return attribute;
  }

  Node parse_node(std::string_view message, int depth) {
    Node node;
    std::string domain;
    for_each_field(message, [&](const WireField& field) {
      switch (field.number()) {
        case 1: node.inputs.push_back(text_of(field.bytes())); break;
        case 2: node.outputs.push_back(text_of(field.bytes())); break;
        case 3: node.name = text_of(field.bytes()); break;
        case 4: node.op = text_of(field.bytes()); break;
        case 5: node.attributes.push_back(parse_attribute(field.bytes(), depth)); break;
        case 7: domain = text_of(field.bytes()); break;
        default: break;
      }
    });
    if (!is_default_domain(domain)) node.op = fmt::format("{}.{}", domain, node.op);
    if (node.op == "Constant") constants_.insert(node.outputs.begin(), node.outputs.end());
    if (depth > 0 && node.op.starts_with("Gather") && node.inputs.size() > 1) hidden_indices_.insert(node.inputs[1]);
    if (domain == "com.microsoft" &&
        (node.op.find("EmbedLayer") != std::string::npos || node.op.find("Gather") != std::string::npos))
      model_.has_hidden_lookups = true;
    return node;
  }

  void parse_graph(std::string_view message, Model& into, int depth) {
    if (depth > deepest_subgraph)
      throw PipelineError(fmt::format("its subgraphs are nested more than {} deep", deepest_subgraph));
    for_each_field(message, [&](const WireField& field) {
      switch (field.number()) {
        case 1: into.nodes.push_back(parse_node(field.bytes(), depth)); break;
        case 5: constants_.insert(into.initializers.emplace_back(parse_tensor(field.bytes())).name); break;
        case 11: into.inputs.push_back(parse_port(field.bytes())); break;
        case 12: into.outputs.push_back(parse_port(field.bytes())); break;
        case 15:
          pass_over_sparse(field.bytes());
          into.initializers.push_back({text_of(child(child(field.bytes(), 1), 8)), {}, -1});
          break;
        default: break;
      }
    });
  }

  const fs::path& path_;
  Model model_;
  // Of all its graphs.
  std::set<std::string> constants_;
  std::set<std::string> hidden_indices_;
};

}  // namespace

std::optional<DType> dtype_numbered(i64 number) {
  const auto* found = std::ranges::find(numbered_types, number, &std::pair<i64, DType::Id>::first);
  return found != std::end(numbered_types) ? std::optional<DType>(found->second) : std::nullopt;
}

i64 number_of(const DType& type) {
  return std::ranges::find(numbered_types, type.id(), &std::pair<i64, DType::Id>::second)->first;
}

std::string name_of_type(i64 number) {
  if (number <= 0) return number == 0 ? "not a tensor" : "sparse";
  return dtype_numbered(number) ? dtype_numbered(number)->name() : fmt::format("of ONNX's element type {}", number);
}

const Tensor& Literal::tensor() const {
  if (!value) throw PipelineError(fmt::format("the tensor {} is {}", quote(name), name_of_type(type)));
  return *value;
}

Model parse_model(std::string_view bytes, const fs::path& path) { return Parser(path).run(bytes); }

}  // namespace graphynx::onnx
