#include "graph/tensor_graph.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "refusal.hpp"

namespace graphynx {
namespace {

using Values = std::vector<float>;
using Sources = std::vector<std::size_t>;

TEST(TensorGraph, InfersShapes) {
  TensorGraph graph;
  const TensorId x = graph.input("x", {Dim::rows(), 3});
  const TensorId product = graph.apply(TensorOp::matmul, {x, graph.constant({3, 2}, Values(6))});
  const TensorId sum = graph.apply(TensorOp::row_sum, {product});
  EXPECT_EQ(graph[product].shape, (Shape{Dim::rows(), 2}));
  EXPECT_EQ(graph[sum].shape, (Shape{Dim::rows(), 1}));
  EXPECT_EQ(graph[graph.apply(TensorOp::divide, {x, sum})].shape, (Shape{Dim::rows(), 3}));
  EXPECT_EQ(graph[graph.apply(TensorOp::concat, {x, product, sum})].shape, (Shape{Dim::rows(), 6}));
  EXPECT_EQ(graph[graph.reshape(sum, {Dim::dynamic()})].shape, Shape{Dim::rows()});
  EXPECT_EQ(graph.reshape(x, {Dim::dynamic(), 3}), x);
}

TEST(TensorGraph, FoldsConstants) {
  TensorGraph graph;
  const TensorId matrix = graph.constant({2, 2}, {1, -2, 3, 4});
  const TensorId column = graph.constant({2, 1}, {10, 20});
  const auto folded = [&](TensorOp op, std::vector<TensorId> inputs) {
    return *graph[graph.apply(op, std::move(inputs))].values;
  };
  EXPECT_EQ(folded(TensorOp::subtract, {matrix, column}), (Values{-9, -12, -17, -16}));
  EXPECT_EQ(folded(TensorOp::relu, {matrix}), (Values{1, 0, 3, 4}));
  EXPECT_EQ(folded(TensorOp::where_positive, {matrix, column, matrix}), (Values{10, -2, 20, 20}));
  EXPECT_EQ(folded(TensorOp::matmul, {matrix, column}), (Values{-30, 110}));
  EXPECT_EQ(folded(TensorOp::row_sum, {matrix}), (Values{-1, 7}));
  EXPECT_EQ(folded(TensorOp::row_max, {matrix}), (Values{1, 4}));
  EXPECT_EQ(folded(TensorOp::concat, {matrix, column}), (Values{1, -2, 10, 3, 4, 20}));
  EXPECT_EQ(graph[graph.reshape(matrix, {4})].op, TensorOp::constant);

  const TensorId nan = graph.constant({}, {NAN});
  EXPECT_TRUE(std::isnan(folded(TensorOp::minimum, {nan, column})[0]));
  EXPECT_TRUE(std::isnan(folded(TensorOp::maximum, {column, nan})[0]));
}

TEST(TensorGraph, RefusesToMixRows) {
  TensorGraph graph;
  const TensorId x = graph.input("x", {Dim::rows(), 4});
  const TensorId plain = graph.input("plain", {Dim::rows()});
  const TensorId sum = graph.apply(TensorOp::row_sum, {x});
  EXPECT_TRUE(refused([&] { graph.apply(TensorOp::add, {plain, sum}); }, {"add", "[rows, rows]"}));
  EXPECT_TRUE(refused([&] { graph.apply(TensorOp::matmul, {x, x}); }, {"constant"}));
  EXPECT_TRUE(refused([&] { graph.reshape(x, {4, Dim::dynamic()}); }, {"[4, rows]"}));
  EXPECT_TRUE(refused([&] { graph.reshape(x, {Dim::dynamic(), 2}); }, {"[?, 2]"}));
}

TEST(TensorGraph, RefusesMismatches) {
  TensorGraph graph;
  const TensorId x = graph.input("x", {Dim::rows(), 4});
  const TensorId weights = graph.constant({3, 2}, Values(6));
  EXPECT_TRUE(refused([&] { graph.apply(TensorOp::matmul, {x, weights}); }, {"[rows, 4]", "[3, 2]"}));
  EXPECT_TRUE(refused([&] { graph.apply(TensorOp::add, {x}); }, {"add", "1 operands"}));
  EXPECT_TRUE(refused([&] { graph.constant({3}, {1, 2}); }, {"[3]", "2 values"}));
  EXPECT_TRUE(refused([&] { graph.input("x", {Dim::rows()}); }, {"two inputs"}));
  EXPECT_TRUE(refused([&] { graph.output("w", weights); }, {"\"w\"", "[3, 2]"}));
}

TEST(TensorGraph, BroadcastSourcesCoverOneRow) {
  const Shape to{Dim::rows(), 2, 3};
  EXPECT_EQ(broadcast_sources(to, to), (Sources{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(broadcast_sources({3}, to), (Sources{0, 1, 2, 0, 1, 2}));
  EXPECT_EQ(broadcast_sources({Dim::rows(), 2, 1}, to), (Sources{0, 0, 0, 1, 1, 1}));
  EXPECT_EQ(broadcast_sources({1, 1, 3}, to), broadcast_sources({3}, to));
  EXPECT_EQ(broadcast_sources({}, {Dim::rows()}), Sources{0});
}

}  // namespace
}  // namespace graphynx
