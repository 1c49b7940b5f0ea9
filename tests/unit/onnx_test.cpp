#include <gtest/gtest.h>

#include <array>
#include <bit>

#include "formats/onnx/import.hpp"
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

std::string integers(const std::string& name, const Integers& values) {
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
  TensorGraph load(const std::string& bytes) const { return import_onnx(folder_.write("model.onnx", bytes)); }

  // Of a model whose output is "y".
  std::string output_shape(const std::string& graph) const {
    const TensorGraph imported = load(model(graph + output("y")));
    return imported[imported.outputs().at(0).second].shape.to_string();
  }

  // Of a model from "x", which is [rows, 4], to "y".
  ::testing::AssertionResult refuses(const std::string& nodes, std::initializer_list<std::string_view> phrases) const {
    return refused([&] { output_shape(input("x", {batch, 4}) + nodes); }, phrases);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Onnx, TransposesWeightsOnceAndKeepsNothingElse) {
  const TensorGraph graph = load(model(linear_layer()));
  ASSERT_EQ(graph.nodes().size(), 3);
  EXPECT_EQ(graph[0].shape, (Shape{Dim::rows(), 3}));
  EXPECT_EQ(*graph[1].values, (Floats{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(graph[2].op, TensorOp::matmul);
  EXPECT_EQ(graph[2].shape, (Shape{Dim::rows(), 2}));
}

TEST_F(Onnx, AnInitializerListedAsAnInputIsNotOne) {
  EXPECT_EQ(load(model(linear_layer() + input("w", {2, 3}))).inputs().size(), 1);
}

TEST_F(Onnx, NodesThatNoOutputNeedsAreLeftOut) {
  EXPECT_EQ(load(model(linear_layer() + node("Conv", {"x"}, "unused"))).nodes().size(), 3);
}

TEST_F(Onnx, ReadsTypedFieldsLikeRawData) {
  const std::string typed = initializer("b", {2}, float32, field(4, packed({1.5F, -2})));
  const TensorGraph graph = load(model(input("x", {batch, 2}) + typed + node("Add", {"x", "b"}, "y") + output("y")));
  EXPECT_EQ(*graph[1].values, (Floats{1.5F, -2}));
}

TEST_F(Onnx, ShapesKeepRowsFirst) {
  const std::string x = input("x", {batch, 2, 3});
  EXPECT_EQ(output_shape(x + node("Flatten", {"x"}, "y")), "[rows, 6]");
  EXPECT_EQ(output_shape(x + integers("s", {0, 3, -1}) + node("Reshape", {"x", "s"}, "y")), "[rows, 3, 2]");
  EXPECT_EQ(output_shape(x + integers("s", {-1, 6}) + node("Reshape", {"x", "s"}, "y")), "[rows, 6]");
  EXPECT_EQ(output_shape(input("x", {1, 2, 3}) + integers("s", {1, -1}) + node("Reshape", {"x", "s"}, "y")),
            "[rows, 6]");
  EXPECT_EQ(output_shape(input("x", {batch}) + integers("a", {-1}) + node("Unsqueeze", {"x", "a"}, "y")), "[rows, 1]");
  EXPECT_EQ(output_shape(input("x", {1, 1}) + node("Squeeze", {"x"}, "y")), "[rows]");
  EXPECT_EQ(output_shape(input("x", {batch, 2}) + weights("w", {2}, {1, 2}) + node("MatMul", {"x", "w"}, "y")),
            "[rows]");
}

TEST_F(Onnx, RefusalsNameTheNodeAndTheOp) {
  EXPECT_TRUE(refuses(node("Conv", {"x"}, "y", field(3, "stem")), {"model.onnx", "\"stem\"", "Conv", "Gemm"}));
  EXPECT_TRUE(refuses(node("Relu", {"x"}, "y", field(7, "com.example")), {"com.example.Relu"}));
  EXPECT_TRUE(refuses(node("Relu", {"x"}, "y", attribute("leak", 1)), {"Relu", "\"leak\""}));
  EXPECT_TRUE(refuses(node("Relu", {"x", "x"}, "y"), {"Relu", "input 2"}));
  EXPECT_TRUE(refuses(node("Add", {"x"}, "y"), {"Add", "input 2 is missing"}));
  EXPECT_TRUE(refuses(node("Relu", {"z"}, "y"), {"Relu", "\"z\""}));
  EXPECT_TRUE(refuses(node("Elu", {"x"}, "y", attribute("alpha", 1)), {"Elu", "\"alpha\""}));
  EXPECT_TRUE(refuses(node("Cast", {"x"}, "y", attribute("to", int64)), {"Cast", "int64"}));
  EXPECT_TRUE(refuses(node("Dropout", {"x"}, "kept", field(2, "y")), {"Dropout", "output \"y\""}));
  EXPECT_TRUE(refuses(integers("n", {1}) + node("Add", {"x", "n"}, "y"), {"Add", "int64"}));
  EXPECT_TRUE(refuses(weights("w", {2, 1}, {1, 2}) + node("MatMul", {"x", "w"}, "y"), {"[rows, 4]", "[2, 1]"}));
  EXPECT_TRUE(refuses(weights("w", {4}, {1, 2}) + node("Add", {"x", "w"}, "y"), {"Add", "2 values"}));
  EXPECT_TRUE(refuses(initializer("w", {4}, float32, field(14, 1)) + node("Add", {"x", "w"}, "y"), {"external data"}));
}

TEST_F(Onnx, RefusesWhatMixesRows) {
  EXPECT_TRUE(refuses(node("Softmax", {"x"}, "y", attribute("axis", 0)), {"Softmax", "last axis"}));
  EXPECT_TRUE(refuses(node("ReduceSum", {"x"}, "y"), {"ReduceSum", "last axis"}));
  EXPECT_TRUE(refuses(node("Concat", {"x", "x"}, "y", attribute("axis", 0)), {"Concat", "last axis"}));
  EXPECT_TRUE(refuses(node("Transpose", {"x"}, "y"), {"Transpose", "constant"}));
  EXPECT_TRUE(refuses(node("Flatten", {"x"}, "y", attribute("axis", 0)), {"Flatten", "across rows"}));
  EXPECT_TRUE(refuses(integers("s", {1, -1}) + node("Reshape", {"x", "s"}, "y"), {"Reshape", "rows"}));
}

TEST_F(Onnx, RefusesInputsThatAreNotRowsOfFloats) {
  const std::string relu = node("Relu", {"x"}, "y");
  EXPECT_TRUE(refused([&] { output_shape(input("x", {batch, 4}, int64) + relu); }, {"\"x\"", "int64"}));
  EXPECT_TRUE(refused([&] { output_shape(input("x", {8, 4}) + relu); }, {"exactly 8 rows"}));
  EXPECT_TRUE(refused([&] { output_shape(input("x", {batch, batch}) + relu); }, {"[rows, ?]"}));
}

TEST_F(Onnx, RefusesFilesThatAreNotModels) {
  EXPECT_TRUE(refused([] { import_onnx("absent.onnx"); }, {"absent.onnx", "cannot open"}));
  EXPECT_TRUE(refused([&] { load("a,b\n1,2\n"); }, {"not an ONNX model"}));
  EXPECT_TRUE(refused([&] { load(model(linear_layer(), 6)); }, {"opset 6"}));
  const std::string whole = model(linear_layer());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(refused([&] { load(whole.substr(0, size)); }, {"model.onnx"})) << size;
  }
}

}  // namespace
}  // namespace graphynx
