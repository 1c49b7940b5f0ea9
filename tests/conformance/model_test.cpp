// Tensors and networks, against the same network in f64.

#include <cmath>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/network.hpp"
#include "support/reference_tables.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Model);

// Far above the rounding of f32 in these networks, and far below the effect of any one weight.
constexpr double tolerance = 1e-5;

Names numbered(const std::string& stem, int count) {
  Names names;
  for (int i = 1; i <= count; ++i) names.push_back(stem + spell(i));
  return names;
}

void append_one_hot(std::vector<double>& x, const Cell& value, const Names& categories) {
  for (const std::string& category : categories) x.push_back(value == category ? 1 : 0);
}

void append(Row& row, const std::vector<double>& values) {
  for (const double value : values) row.emplace_back(spell(value));
}

TEST_P(Model, ATensorPacksValuesAndOneHots) {
  Job job(GetParam());
  job.read("a,b,word\n1,0.5,red\n,2.5,mauve\n3,,\n")
      .tensor("t", {"* exclude (word)", "a > 1", one_hot("word", {"green", "red"})}, {.nulls_as_nan = true})
      .tensor("whole", {"t[5] + 1", "length(coalesce(word, ''))"}, {.dtype = DType::u8})
      .select({"t", "whole"})
      .write(job.output());
  EXPECT_EQ(job.run().text(),
            "t_1,t_2,t_3,t_4,t_5,whole_1,whole_2\n1.0,0.5,0.0,0.0,1.0,2,3\nnan,2.5,nan,0.0,0.0,1,5\n3.0,nan,1.0,0.0,0."
            "0,1,0\n");
}

// Orders meet several offers each, are scored by a network of odd widths with three outputs, and are then summed up.
TEST_P(Model, JoinedRowsAreScoredAndAggregated) {
  const Names sizes = numbered("", 3);
  const Names regions = numbered("r", 17);
  const Names makers = numbered("a maker with a long name, no. ", 100);
  const Sheet orders = random_sheet(1, 400,
                                    {{"item", sometimes_null(one_of(confusable_keys()))},
                                     {"amount", eighths(1, 99)},
                                     {"size", integers(0, 4)},
                                     {"region", one_of(numbered("r", 20))}});
  const Sheet offers = random_sheet(2, 120,
                                    {{"item", sometimes_null(one_of(confusable_keys()))},
                                     {"discount", sometimes_null(eighths(0, 1))},
                                     {"maker", one_of(numbered("a maker with a long name, no. ", 110))}});
  const JoinOptions by_item{.key = {"item"}, .how = JoinKind::left};
  const Network network(122, {{"wide", "x", 37, "Tanh"},
                              {"narrow", "wide", 13, "Relu"},
                              {"classes", "narrow", 5, "Softmax"},
                              {"risk", "wide", 1, "Sigmoid"},
                              {"direct", "x", 2, "Identity"}});

  Job job(GetParam());
  job.optimizer_tolerance = tolerance;
  job.read(offers).as("offers");
  const Flow scored = job.read(orders)
                          .join("offers", by_item)
                          .tensor("x", {one_hot("size", sizes), "ln(amount)", one_hot("region", regions),
                                        "coalesce(discount, -1)", one_hot("coalesce(maker, 'none')", makers)})
                          .model(job.input("network.onnx", network.onnx({"classes", "risk", "direct"})));
  scored.select({"item", "risk", "classes", "direct"}).write(job.output());
  scored.aggregate({"item"}, {{"rows", "count(*)"}, {"mean", "avg(risk)"}, {"top", "max(classes[1])"}})
      .write(job.output("summary.csv"));
  const Outcome outcome = job.run({.on_cpu = {"offers"}});

  Sheet expected{
      {"item", "risk", "classes_1", "classes_2", "classes_3", "classes_4", "classes_5", "direct_1", "direct_2"}};
  for (const Row& row : reference::join(orders, offers, by_item).rows) {
    std::vector<double> x;
    append_one_hot(x, row[2], sizes);
    x.push_back(std::log(number(row[1])));
    append_one_hot(x, row[3], regions);
    x.push_back(row[4] ? number(row[4]) : -1);
    append_one_hot(x, row[5], makers);
    const auto layers = network.evaluate(x);
    expected.rows.push_back({row[0]});
    for (const char* output : {"risk", "classes", "direct"}) append(expected.rows.back(), layers.at(output));
  }
  EXPECT_TRUE(near(outcome.sheet(), expected, tolerance));
  EXPECT_TRUE(near(outcome.sheet("summary.csv"),
                   reference::aggregate(expected, {"item"},
                                        {{"rows", reference::count, "risk"},
                                         {"mean", reference::average, "risk"},
                                         {"top", reference::largest_number, "classes_1"}}),
                   tolerance));
}

// Wide layers in a row live in a thread's local memory, which one GPU compiler has been seen to mismanage.
TEST_P(Model, EachOfSeveralWideLayersSeesAllOfTheOneBefore) {
  const Sheet rows =
      random_sheet(1, 300, {{"a", eighths(-2, 2)}, {"b", eighths(-2, 2)}, {"kind", one_of(numbered("k", 3))}});
  const Network network(5,
                        {{"first", "x", 64, "Relu"}, {"second", "first", 32, "Relu"}, {"y", "second", 1, "Sigmoid"}});
  Job job(GetParam());
  job.optimizer_tolerance = tolerance;
  job.read(rows)
      .tensor("x", {"a", "b", one_hot("kind", numbered("k", 3))})
      .model(job.input("network.onnx", network.onnx({"y"})))
      .select({"y"})
      .write(job.output());

  Sheet expected{{"y"}};
  for (const Row& row : rows.rows) {
    std::vector<double> x{number(row[0]), number(row[1])};
    append_one_hot(x, row[2], numbered("k", 3));
    append(expected.rows.emplace_back(), network.evaluate(x).at("y"));
  }
  EXPECT_TRUE(near(job.run().sheet(), expected, tolerance));
}

TEST_P(Model, TensorsAndTextCrossToAPinnedStepAndBack) {
  const Sheet rows = random_sheet(
      1, 300, {{"word", sometimes_null(one_of(confusable_keys()))}, {"a", eighths(-2, 2)}, {"b", eighths(-2, 2)}});
  const Network network(3, {{"hidden", "x", 7, "Tanh"}, {"y", "hidden", 2, "Identity"}});

  Job job(GetParam());
  job.read(rows)
      .derive("tagged", "word || '!'")
      .tensor("x", {"a", "b", "a * b"})
      .filter("x[1] > x[2]")
      .on("cpu")
      .model(job.input("network.onnx", network.onnx({"y"})))
      .select({"'?' || tagged as tagged", "y"})
      .write(job.output())
      .as("main");

  Sheet expected{{"tagged", "y_1", "y_2"}};
  for (const Row& row : rows.rows) {
    const double a = number(row[1]);
    const double b = number(row[2]);
    if (a <= b) continue;
    expected.rows.push_back({row[0] ? "?" + *row[0] + "!" : null});
    append(expected.rows.back(), network.evaluate({a, b, a * b}).at("y"));
  }
  EXPECT_TRUE(near(job.run({.on_cpu = {"main.4"}}).sheet(), expected, tolerance));
}

}  // namespace
}  // namespace graphynx::test
