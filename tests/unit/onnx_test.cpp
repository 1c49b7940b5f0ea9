#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <graphynx/graphynx.hpp>

#include "models/onnx/rewrites.hpp"
#include "refusal.hpp"
#include "scratch_folder.hpp"

namespace graphynx {
namespace {

// Just enough of a protobuf writer to spell models. The numbers are the fields of onnx.proto.

using Integers = std::vector<std::int64_t>;
using Floats = std::vector<float>;

constexpr std::int64_t batch = -1;
constexpr std::int64_t float32 = 1;
constexpr std::int64_t int64 = 7;

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(unsigned number, std::int64_t value) {
  return varint(number << 3) + varint(static_cast<std::uint64_t>(value));
}

std::string field(unsigned number, const std::string& bytes) {
  return varint((number << 3) | 2) + varint(bytes.size()) + bytes;
}

std::string repeated(unsigned number, const auto& values) {
  std::string fields;
  for (const auto& value : values) fields += field(number, value);
  return fields;
}

std::string packed(const Floats& values) {
  std::string bytes;
  for (const float value : values) bytes.append(std::bit_cast<std::array<char, 4>>(value).data(), 4);
  return bytes;
}

std::string input(const std::string& name, const Integers& dims, std::int64_t type = float32) {
  std::string shape;
  for (const std::int64_t size : dims) shape += field(1, size == batch ? field(2, "N") : field(1, size));
  return field(11, field(1, name) + field(2, field(1, field(1, type) + field(2, shape))));
}

std::string output(const std::string& name) { return field(12, field(1, name)); }

std::string initializer(const std::string& name, const Integers& dims, std::int64_t type, const std::string& data) {
  return field(5, field(8, name) + repeated(1, dims) + field(2, type) + data);
}

std::string weights(const std::string& name, const Integers& dims, const Floats& values) {
  return initializer(name, dims, float32, field(9, packed(values)));
}

std::string integers_attribute(const std::string& name, const Integers& values) {
  return initializer(name, {std::ssize(values)}, int64, repeated(7, values));
}

std::string attribute(const std::string& name, std::int64_t value) {
  return field(5, field(1, name) + field(3, value) + field(20, 2));
}

std::string node(const std::string& op, const std::vector<std::string>& inputs, const std::string& result,
                 const std::string& more = {}) {
  return field(1, repeated(1, inputs) + field(2, result) + field(4, op) + more);
}

std::string model(const std::string& graph, std::int64_t opset = 17) {
  return field(1, 8) + field(7, graph) + field(8, field(2, opset));
}

std::string linear_layer() {
  return input("x", {batch, 3}) + weights("w", {2, 3}, {1, 2, 3, 4, 5, 6}) +
         node("Gemm", {"x", "w"}, "y", attribute("transB", 1)) + output("y");
}

class Onnx : public ::testing::Test {
 protected:
  nn::Model load(const std::string& bytes) const { return nn::Model::load(folder.write("model.onnx", bytes)); }

  // Of a table whose column "x" has that width.
  Graph bind(const std::string& bytes, std::int64_t width,
             ModelOptions options = {.runtime = ModelRuntime::native}) const {
    GraphBuilder builder;
    builder.input("rows", {{"x", TensorType::column(DType::f32, width)}})
        .model(load(bytes), std::move(options))
        .as("main")
        .output("rows");
    return builder.build();
  }

  // Of a model whose output is "y".
  std::string output_shape(const std::string& graph, std::int64_t width) const {
    return bind(model(graph + output("y")), width).schema("main").back().type.shape.to_string();
  }

  Floats scores(const std::string& graph, const Tensor& x) const {
    const Tensor y = nn::Runner(load(model(graph)), {.runtime = ModelRuntime::native}).run({{"x", x}}).at("y");
    return {y.values<float>().begin(), y.values<float>().end()};
  }

  // Of a model from "x", which is [rows, 4], to "y".
  ::testing::AssertionResult refuses(const std::string& nodes, std::initializer_list<std::string_view> phrases) const {
    return refused([&] { output_shape(input("x", {batch, 4}) + nodes, 4); }, phrases);
  }

  ScratchFolder folder;
};

TEST_F(Onnx, AnInitializerListedAsAnInputIsNotOne) {
  EXPECT_EQ(load(model(linear_layer() + input("w", {2, 3}))).input_names().size(), 1);
}

TEST_F(Onnx, LookupsThatDependOnTheDataAreShown) {
  const std::string sizes = integers_attribute("one", {1}) + node("Shape", {"x"}, "shape") +
                            node("Gather", {"shape", "one"}, "width") + node("Add", {"x", "width"}, "at");
  const std::string graph = input("x", {batch, 1}, int64) + weights("w", {1, 3}, {1, 2, 3}) + sizes;
  std::vector<onnx::Lookup> lookups;
  EXPECT_FALSE(onnx::with_lookups_shown(model(graph + output("at")), lookups));
  const std::optional<std::string> shown = onnx::with_lookups_shown(
      model(graph + node("Gather", {"w", "at"}, "y", attribute("axis", -1)) + output("y")), lookups);
  ASSERT_EQ(lookups.size(), 1);
  const Tensors outputs = nn::Runner(load(shown.value_or("")), {.runtime = ModelRuntime::onnxruntime})
                              .run({{"x", Tensor::of({2, 1}, Integers{1, -4})}});
  const Tensor& shape = outputs.at(lookups[0].table_shape);
  EXPECT_TRUE(std::ranges::equal(outputs.at(lookups[0].indices).values<std::int64_t>(), Integers{2, -3}));
  EXPECT_TRUE(lookups[0].is_in_range(outputs.at(lookups[0].indices), shape));
  for (const std::int32_t bad : {3, -4}) EXPECT_FALSE(lookups[0].is_in_range(Tensor::of({2}, {0, bad}), shape));
}

TEST_F(Onnx, NodesThatNoOutputNeedsAreLeftOut) {
  EXPECT_EQ(scores(linear_layer() + node("LSTM", {"x"}, "unused"), Tensor::of({1, 3}, Floats{1, 0, 2})),
            (Floats{7, 16}));
}

TEST_F(Onnx, ReadsTypedFieldsAndExternalData) {
  const auto sum_with = [](const std::string& data) {
    return input("x", {batch, 2}) + initializer("b", {2}, float32, data) + node("Add", {"x", "b"}, "y") + output("y");
  };
  const auto external = [](const std::string& location) {
    return field(13, field(1, "location") + field(2, location)) + field(13, field(1, "offset") + field(2, "4")) +
           field(14, 1);
  };
  const Tensor x = Tensor::of({1, 2}, Floats{1, 1});
  EXPECT_EQ(scores(sum_with(field(4, packed({1.5F, -2}))), x), (Floats{2.5F, -1}));
  folder.write("data", packed({9, 1.5F, -2}));
  EXPECT_EQ(scores(sum_with(external("data")), x), (Floats{2.5F, -1}));

  const ScratchFolder other;
  const std::filesystem::path secret = other.write("secret", packed({9, 1, 2}));
  std::filesystem::create_symlink(secret, folder.path() / "link");
  for (const std::string& location :
       {secret.string(), secret.lexically_relative(folder.path()).string(), std::string("link")})
    EXPECT_TRUE(refused([&] { load(model(sum_with(external(location)))); }, {"outside its folder"})) << location;
}

TEST_F(Onnx, ShapesKeepRowsFirst) {
  const std::string x = input("x", {batch, 2, 3});
  EXPECT_EQ(output_shape(x + node("Flatten", {"x"}, "y"), 6), "[rows, 6]");
  EXPECT_EQ(output_shape(x + integers_attribute("s", {0, 3, -1}) + node("Reshape", {"x", "s"}, "y"), 6),
            "[rows, 3, 2]");
  EXPECT_EQ(
      output_shape(input("x", {1, 2, 3}) + integers_attribute("s", {1, -1}) + node("Reshape", {"x", "s"}, "y"), 6),
      "[rows, 6]");
  EXPECT_EQ(output_shape(input("x", {8, batch, 3}) + node("Relu", {"x"}, "y"), 12), "[rows, 4, 3]");
  EXPECT_EQ(output_shape(x + node("Transpose", {"x"}, "t") + node("Transpose", {"t"}, "y"), 6), "[rows, 2, 3]");
}

TEST_F(Onnx, RefusalsNameTheNodeAndTheOp) {
  EXPECT_TRUE(refuses(node("LSTM", {"x"}, "y", field(3, "stem")), {"model.onnx", "\"stem\"", "LSTM"}));
  EXPECT_TRUE(refuses(node("Relu", {"x"}, "y", field(7, "com.example")), {"com.example.Relu"}));
  EXPECT_TRUE(refuses(node("Relu", {"x"}, "y", attribute("leak", 1)), {"Relu", "\"leak\""}));
  EXPECT_TRUE(refuses(node("Relu", {"x", "x"}, "y"), {"Relu", "input 2"}));
  EXPECT_TRUE(refuses(node("Add", {"x"}, "y"), {"Add", "input 2 is missing"}));
  EXPECT_TRUE(refuses(node("Relu", {"z"}, "y"), {"Relu", "\"z\""}));
  EXPECT_TRUE(refuses(node("Elu", {"x"}, "y", attribute("alpha", 1)), {"Elu", "\"alpha\""}));
  EXPECT_TRUE(refuses(node("Relu", {"x"}, "kept", field(2, "y")), {"Relu", "output \"y\""}));
  EXPECT_TRUE(refuses(integers_attribute("n", {1}) + node("Add", {"x", "n"}, "y"), {"Add", "i64"}));
  EXPECT_TRUE(refuses(weights("w", {2, 1}, {1, 2}) + node("MatMul", {"x", "w"}, "y"), {"4] by [2, 1]"}));
  EXPECT_TRUE(refuses(weights("w", {4}, {1, 2}) + node("Add", {"x", "w"}, "y"), {"\"w\" is damaged"}));
}

TEST_F(Onnx, RefusesWhatMixesRowsUnlessEachIsAlone) {
  const std::string across = node("Softmax", {"x"}, "y", attribute("axis", 0));
  EXPECT_TRUE(refuses(across, {"across rows", "batch: 1"}));
  EXPECT_NO_THROW(bind(model(input("x", {batch, 4}) + across + output("y")), 4, {.batch = 1}));
  EXPECT_TRUE(refuses(node("ReduceSum", {"x"}, "y"), {"`sum` works across rows"}));
  EXPECT_TRUE(refuses(node("Concat", {"x", "x"}, "y", attribute("axis", 0)), {"`concat`"}));
  EXPECT_TRUE(refuses(node("Transpose", {"x"}, "y"), {"first dim"}));
  EXPECT_TRUE(refuses(node("Flatten", {"x"}, "y", attribute("axis", 0)), {"first dim"}));
  EXPECT_TRUE(refuses(node("Gemm", {"x", "x"}, "y", attribute("transB", 1)), {"`matmul`"}));
}

TEST_F(Onnx, RefusesFilesThatAreNotModels) {
  EXPECT_TRUE(refused([] { nn::Model::load("absent.onnx"); }, {"absent.onnx", "cannot open"}));
  EXPECT_TRUE(refused([&] { load("a,b\n1,2\n"); }, {"not an ONNX model"}));
  EXPECT_TRUE(refused([&] { load("\x80\x04"); }, {"pickle"}));
  EXPECT_TRUE(refused([&] { bind(model(linear_layer(), 99), 3); }, {"opset, 99"}));
  const std::string whole = model(linear_layer());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(refused([&] { load(whole.substr(0, size)); }, {"model.onnx"})) << size;
  }
}

}  // namespace
}  // namespace graphynx
