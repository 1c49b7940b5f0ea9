// Tables in memory, and kernel steps in C++ on them. tests/kernels has the languages of devices.

#include <gmock/gmock.h>

#include <graphynx/graphynx.hpp>
#include <numeric>

#include "unit/refusal.hpp"

namespace graphynx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const TensorType integers = TensorType::column(DType::i32);
const TensorType texts = TensorType::column(DType::text);

Table counting(int rows) {
  std::vector<int> numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  return {{Column::of(numbers)}, numbers.size()};
}

Column words(std::initializer_list<std::string_view> all) {
  Column column(DType::text);
  for (const std::string_view word : all) column.append_text(word);
  return column;
}

Report run_on(const Table& table, const std::function<Flow(const Flow&)>& steps, const RunOptions& options = {},
              const Schema& schema = {{"n", integers}}) {
  GraphBuilder builder;
  steps(builder.input("in", schema)).output("out").as("main");
  return Plan(builder.build(), options).run({{"in", table}});
}

TEST(TablesInMemory, GoThroughEveryKindOfStepInOrder) {
  GraphBuilder builder;
  const Flow names = builder.input("names", {{"unused", integers}, {"rest", integers}, {"name", texts}});
  const Flow numbers = builder.input("numbers", {{"n", integers}});
  numbers.select({"n", "n as again"}).output("same");
  numbers.filter("n > 0")
      .derive("rest", "n % 3")
      .join(names, {.key = {"rest"}})
      .aggregate({"name"}, {{"total", "sum(n)"}})
      .sort({"total"})
      .output("totals");
  const Plan plan(builder.build(), {.threads = 3, .batch_bytes = 64});
  EXPECT_THAT(plan.explain(), HasSubstr("takes the table of"));
  const Table named{{Column::of(std::vector{7, 7}), Column::of(std::vector{2, 1}), words({"two", "one"})}, 2};
  for (const int rows : {1000, 0}) {
    const Report report = plan.run({{"names", named}, {"numbers", counting(rows)}});
    EXPECT_EQ(report.rows_read, rows + 2U);
    EXPECT_EQ(report.rows_written, rows == 0 ? 0U : 1002U);
    EXPECT_EQ(report.tables.at("same").columns.at(1).data, counting(rows).columns[0].data);
    const Table& totals = report.tables.at("totals");
    ASSERT_EQ(totals.rows, rows == 0 ? 0U : 2U);
    if (rows == 0) continue;
    EXPECT_EQ(totals.columns[0].text(0), "one");
    EXPECT_THAT(totals.columns[1].values<std::int64_t>(), ElementsAre(166'167, 166'500));
  }
}

TEST(TablesInMemory, TheFirstBadRowIsNamedByItsIndex) {
  const auto narrow = [](const Flow& rows) { return rows.derive("small", "cast(n as u8)"); };
  EXPECT_THAT(
      [&] { run_on(counting(5'000), narrow, {.threads = 2, .batch_bytes = 100}); },
      ThrowsMessage<DataError>(testing::AllOf(HasSubstr("main.2"), HasSubstr("index 256 of the table \"in\""))));
}

TEST(TablesInMemory, OneThatDoesNotFitItsSchemaIsRefused) {
  const auto attempt = [](const std::function<void(Table&)>& spoil, const Field& field = {"n", integers}) {
    return [=] {
      Table table = field.type == texts ? Table{{words({"a", "b", "c"})}, 3} : counting(3);
      spoil(table);
      run_on(table, std::identity(), {}, {field});
    };
  };
  EXPECT_TRUE(refused(attempt([](Table& table) { table.columns.clear(); }), {"main.1", "0 columns"}));
  EXPECT_TRUE(refused(attempt([](Table& table) { table.rows = 4; }), {"\"n\"", "3 rows"}));
  EXPECT_TRUE(refused(attempt([](Table& table) { table.columns[0].dtype = DType::f32; }), {"holds f32, not i32"}));
  EXPECT_TRUE(refused(attempt([](Table& table) { table.columns[0].data.pop_back(); }), {"`data`"}));
  EXPECT_TRUE(refused(attempt([](Table& table) { table.columns[0].valid[1] = 2; }), {"`valid`"}));
  EXPECT_TRUE(
      refused(attempt([](Table& table) { table.columns[0].valid[1] = 0; }, {"n", integers, false}), {"a null"}));
  EXPECT_TRUE(refused(attempt([](Table& table) { table.columns[0].offsets[3] = 9; }, {"w", texts}), {"`offsets`"}));
  EXPECT_TRUE(
      refused(attempt([](Table& table) { table.columns[0].data[2] = '\xFF'; }, {"w", texts}), {"UTF-8 at index 2"}));
  EXPECT_TRUE(refused(attempt([](Table&) {}, {"n", {DType::i32, {3}}}), {"no column"}));

  GraphBuilder builder;
  const Flow rows = builder.input("in", {{"n", integers}}).output("out");
  EXPECT_TRUE(refused([&] { run(builder.build()); }, {"no table \"in\""}));
  rows.output("out");
  EXPECT_TRUE(refused([&] { run(builder.build()); }, {"another output"}));
}

Report run_function(std::function<void(const KernelBatch&)> function, const Table& table) {
  const KernelCode code{.cpu = std::move(function)};
  const KernelOptions options{{{"n", DType::u8}}, {{"is_odd", TensorType::column(DType::boolean)}}};
  return run_on(table, [&](const Flow& rows) { return rows.kernel(code, options).select({"is_odd"}); });
}

TEST(KernelStep, AFunctionSeesNullsAsZerosAndMayMakeOrMendThem) {
  Table table = counting(4);
  table.columns[0].valid = {1, 1, 0, 0};
  const Report report = run_function(
      [](const KernelBatch& batch) {
        EXPECT_THAT(batch.input<std::uint8_t>(0), ElementsAre(0, 1, 0, 0));
        EXPECT_THAT(batch.outputs[0].valid, ElementsAre(1, 1, 0, 0));
        batch.output<bool>(0)[1] = true;
        batch.outputs[0].valid = {0, 1, 9, 0};
      },
      table);
  const Column& made = report.tables.at("out").columns[0];
  EXPECT_THAT(made.valid, ElementsAre(0, 1, 1, 0));
  EXPECT_TRUE(made.values<bool>()[1]);
}

TEST(KernelStep, AFunctionThatGoesWrongEndsTheRun) {
  const auto attempt = [](void (*function)(const KernelBatch&)) {
    return [=] { run_function(function, counting(3)); };
  };
  EXPECT_TRUE(
      refused(attempt([](const KernelBatch& batch) { batch.input<float>(0); }), {"main.2", "holds u8, not f32"}));
  EXPECT_TRUE(
      refused(attempt([](const KernelBatch& batch) { batch.output<bool>(1); }), {"main.2", "no output at index 1"}));
  EXPECT_TRUE(refused(attempt([](const KernelBatch& batch) { batch.outputs[0].resize(2); }), {"main.2", "length"}));
  EXPECT_THROW(attempt([](const KernelBatch&) { throw std::range_error("its own"); })(), std::range_error);
  EXPECT_TRUE(refused(attempt(nullptr), {"main.2", "no code"}));
}

}  // namespace
}  // namespace graphynx
