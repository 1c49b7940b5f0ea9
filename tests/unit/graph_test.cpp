#include <gtest/gtest.h>

#include <functional>
#include <graphynx/graphynx.hpp>
#include <sstream>

#include "support/network.hpp"
#include "unit/refusal.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx {
namespace {

class GraphTest : public testing::Test {
 protected:
  using Steps = std::function<Flow(const Flow& orders)>;

  // The first step after the read is main.2.
  Graph build(const Steps& steps) {
    builder = {};
    builder.read(scratch.write("items.csv", "item,price,weight\nbolt,2.5,1\n")).as("items");
    const ReadOptions options{.types = {{"small", DType::u8}, {"ratio", DType::f32}}};
    steps(builder.read(scratch.write("orders.csv", "id,item,price,day,small,ratio\n1,bolt,9.5,2024-02-29,3,0.5\n"),
                       options))
        .as("main");
    return builder.build();
  }

  testing::AssertionResult is_refused(const Steps& steps, std::initializer_list<std::string_view> phrases) {
    return refused([&] { build(steps); }, phrases);
  }
  testing::AssertionResult is_refused(const std::string& expression, std::initializer_list<std::string_view> phrases) {
    const Steps derive = [&](const Flow& orders) { return orders.derive("y", expression); };
    const testing::AssertionResult names_the_step = is_refused(derive, {"main.2 (derive)"});
    return names_the_step ? is_refused(derive, phrases) : names_the_step;
  }

  std::string columns(const Steps& steps) {
    std::string list;
    for (const Field& field : build(steps).schema("main"))
      list += (list.empty() ? "" : ", ") + field.name + ": " + field.type.to_string();
    return list;
  }

  ScratchFolder scratch;
  GraphBuilder builder;
  std::filesystem::path model = scratch.write(
      "model.onnx",
      test::Network(3, {{"pair", "x", 2, "Tanh"}, {"score", "pair", 1, "Sigmoid"}}).onnx({"pair", "score"}));
};

TEST_F(GraphTest, RefusesCycles) {
  builder.from("b").filter("true").as("a");
  builder.from("a").as("b");
  EXPECT_TRUE(refused([&] { builder.build(); }, {"cycle", "a.1", "a.2", "b.1"}));
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.join("main", {.key = {"id"}}); }, {"cycle", "main.2"}));
}

TEST_F(GraphTest, RefusesUnknownFlowsAndSuggestsTheNearest) {
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.join("itmes", {.key = {"item"}}); },
                         {"main.2", "\"itmes\"", "did you mean \"items\""}));
  const Graph graph = build([](const Flow& orders) { return orders; });
  EXPECT_TRUE(refused([&] { graph.schema("mian"); }, {"\"mian\"", "did you mean \"main\""}));
}

TEST_F(GraphTest, RefusesAnUnknownColumnInEveryKindOfStep) {
  const Steps cases[] = {
      [](const Flow& orders) { return orders.select({"prise"}); },
      [](const Flow& orders) { return orders.select({"* exclude (prise)"}); },
      [](const Flow& orders) { return orders.derive("y", "prise + 1"); },
      [](const Flow& orders) { return orders.filter("prise > 1"); },
      [](const Flow& orders) { return orders.join("items", {.key = {"prise"}}); },
      [](const Flow& orders) { return orders.aggregate({"prise"}, {}); },
      [](const Flow& orders) { return orders.aggregate({}, {{"total", "sum(prise)"}}); },
      [](const Flow& orders) { return orders.sort({"prise desc"}); },
      [](const Flow& orders) { return orders.tensor("x", {one_hot("prise", {"1"})}); },
      [&](const Flow& orders) { return orders.model(model, {.inputs = {{"x", "prise"}}}); },
  };
  for (const Steps& steps : cases) EXPECT_TRUE(is_refused(steps, {"main.2", "\"prise\"", "did you mean \"price\""}));
}

TEST_F(GraphTest, ADroppedColumnIsUnknownAndTheLocationIsNamed) {
  EXPECT_TRUE(
      is_refused([](const Flow& orders) { return orders.select({"id", "item"}).filter("price > 1").at("job.yaml:12"); },
                 {"job.yaml:12", "main.3", "\"price\"", "id, item"}));
}

TEST_F(GraphTest, RefusesExpressionsOfTheWrongType) {
  EXPECT_TRUE(is_refused("item + 1", {"`+`", "`item` (text)", "declare"}));
  EXPECT_TRUE(is_refused("year(price)", {"`year`", "`price` (f64)"}));
  EXPECT_TRUE(is_refused("day < price", {"`day` (date)", "`price` (f64)"}));
  EXPECT_TRUE(is_refused("cast(day as f64)", {"cannot cast", "`day` (date)"}));
  EXPECT_TRUE(is_refused("sqrt(price, 2)", {"`sqrt` takes a number"}));
  EXPECT_TRUE(is_refused("sum(price)", {"`sum`", "an aggregate or a window step"}));
  EXPECT_TRUE(is_refused("sqtr(price)", {"did you mean \"sqrt\""}));
  EXPECT_TRUE(is_refused("price::flaot", {"\"flaot\""}));
}

TEST_F(GraphTest, RefusesBadSyntaxAndShowsIt) {
  for (const std::string text :
       {"price +", "(price", "price)", "'open", "case when true then 1", "price between 1", "price $ 2"}) {
    EXPECT_TRUE(is_refused(text, {text}));
  }
  EXPECT_TRUE(is_refused("unit price", {"double quotes"}));
  EXPECT_TRUE(is_refused(std::string(100'000, '(') + "1", {"deep"}));
}

TEST_F(GraphTest, RefusesStepsOfTheWrongType) {
  EXPECT_TRUE(
      is_refused([](const Flow& orders) { return orders.filter("price"); }, {"main.2", "bool", "`price` (f64)"}));
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.tensor("x", {"day"}); }, {"main.2", "`day` (date)"}));
  EXPECT_TRUE(
      is_refused([](const Flow& orders) { return orders.select({"day + 1 as item"}).join("items", {.key = {"item"}}); },
                 {"main.3", "\"item\"", "date", "text"}));
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.aggregate({"item"}, {{"y", "price"}}); },
                         {"main.2", "\"price\"", "`by`"}));
}

TEST_F(GraphTest, RefusesTensorsOfTheWrongShape) {
  const auto pair = [](const Flow& orders) { return orders.tensor("x", {"id", "price"}); };
  EXPECT_TRUE(is_refused([&](const Flow& orders) { return pair(orders).model(model); },
                         {"main.3", "f32[rows, 3]", "f32[rows, 2]"}));
  EXPECT_TRUE(
      is_refused([&](const Flow& orders) { return pair(orders).derive("y", "x[3]"); }, {"main.3", "from 1 to 2"}));
  EXPECT_TRUE(
      is_refused([&](const Flow& orders) { return pair(orders).filter("x > 0"); }, {"main.3", "tensor", "x[1]"}));
  EXPECT_TRUE(is_refused("(price + 1)[1]", {"neither a tensor"}));
}

TEST_F(GraphTest, RefusesNamesThatClash) {
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.join("items", {.key = {"item"}}); },
                         {"main.2", "\"price\"", "suffix"}));
  EXPECT_TRUE(is_refused(
      [](const Flow& orders) { return orders.derive("price_2", "1").join("items", {.key = {"item"}, .suffix = "_2"}); },
      {"main.3", "\"price_2\""}));
  EXPECT_TRUE(
      is_refused([](const Flow& orders) { return orders.select({"id", "price as id"}); }, {"main.2", "\"id\""}));
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.as("items"); }, {"two flows", "\"items\""}));
}

TEST_F(GraphTest, ExpressionsHaveThePromisedTypes) {
  const NamedList cases = {
      {"small + 1", "u8"},  {"small + 1000", "i32"}, {"small + id", "i64"},        {"id / 2", "f64"},
      {"id // 2", "i64"},   {"ratio * 2.5", "f32"},  {"ratio + price", "f64"},     {"id > 1", "bool"},
      {"day + 1", "date"},  {"day - day", "i64"},    {"year(day)", "i64"},         {"item || id", "text"},
      {"ln(ratio)", "f64"}, {"price::bf16", "bf16"}, {"coalesce(id, 0.5)", "f64"}, {"day::timestamp", "timestamp"},
  };
  for (const auto& [expression, type] : cases) {
    EXPECT_EQ(columns([&](const Flow& orders) { return orders.select({expression + " as y"}); }), "y: " + type)
        << expression;
  }
}

TEST_F(GraphTest, StepsHaveThePromisedColumns) {
  EXPECT_EQ(columns([](const Flow& orders) {
              return orders.select({"columns('^i')"}).derive({{"id", "id / 2"}, {"y", "id"}});
            }),
            "id: f64, item: text, y: f64");
  EXPECT_EQ(columns([](const Flow& orders) {
              return orders.select({"price", "item"}).join("items", {.key = {"item"}, .suffix = "_2"});
            }),
            "price: f64, item: text, price_2: f64, weight: i64");
  EXPECT_EQ(columns([](const Flow& orders) {
              return orders.aggregate(
                  {"day"},
                  {{"a", "count(*)"}, {"b", "sum(small)"}, {"c", "sum(ratio)"}, {"d", "avg(id)"}, {"e", "max(small)"}});
            }),
            "day: date, a: i64, b: i64, c: f64, d: f64, e: u8");
  EXPECT_EQ(columns([&](const Flow& orders) {
              return orders.tensor("x", {"id", one_hot("item", {"bolt", "nut"})}).select({"x"}).model(model);
            }),
            "x: f32[rows, 3], pair: f32[rows, 2], score: f32");
}

TEST_F(GraphTest, AGraphIsUntouchedByLaterStepsOfItsBuilder) {
  const Graph graph = build([](const Flow& orders) { return orders; });
  builder.from("main").select({"id"}).as("later");
  EXPECT_EQ(builder.build().schema("later").size(), 1U);
  EXPECT_TRUE(refused([&] { graph.schema("later"); }, {"\"later\""}));
}

TEST_F(GraphTest, AChainOfTenThousandStepsBuildsPlansAndRuns) {
  const std::filesystem::path output = scratch.path() / "out.csv";
  const Graph graph = build([&](Flow flow) {
    for (int i = 0; i < 5'000; ++i) flow = flow.derive("id", "id + 1").filter("id > 0");
    return flow.select({"id"}).write(output);
  });
  const Plan plan(graph, {.device = "cpu"});
  EXPECT_NE(plan.explain().find("main.10003"), std::string::npos);
  EXPECT_GE(plan.run().steps.size(), 10'003U);
  EXPECT_EQ((std::ostringstream() << std::ifstream(output).rdbuf()).str(), "id\n5001\n");
}

TEST_F(GraphTest, RefusesAKeyByPosition) {
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.sort({"2 desc"}); }, {"main.2", "by its name"}));
  EXPECT_TRUE(is_refused([](const Flow& orders) { return orders.aggregate({"1"}, {}); }, {"main.2", "by its name"}));
}

TEST_F(GraphTest, AHintNamesTheTypeThatWouldFit) {
  EXPECT_TRUE(is_refused("month(item)", {"types: {item: timestamp}"}));
  EXPECT_TRUE(is_refused("item * 2", {"types: {item: f64}"}));
  EXPECT_TRUE(is_refused("length(id)", {"types: {id: text}"}));
}

TEST_F(GraphTest, ATraceCannotReplaceAnInput) {
  const Graph graph = build([&](const Flow& orders) { return orders.write(scratch.path() / "out.csv"); });
  EXPECT_TRUE(refused([&] { Plan(graph, {.trace = scratch.path() / "orders.csv"}); }, {"orders.csv", "also read"}));
}

}  // namespace
}  // namespace graphynx
