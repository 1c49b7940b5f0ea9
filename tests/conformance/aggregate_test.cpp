#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/reference_tables.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Aggregate);

const ReadOptions declared{.types = {{"word", DType::text}, {"k", DType::i64}, {"n", DType::i32}, {"x", DType::f64}}};

Sheet sample(int rows, int keys) {
  return random_sheet(1, rows,
                      {{"word", sometimes_null(one_of(confusable_keys()))},
                       {"k", sometimes_null(integers(0, keys))},
                       {"n", sometimes_null(integers(-1'000'000'000, 1'000'000'000))},
                       {"x", sometimes_null(eighths(-999, 999))}});
}

void expect_every_measure(const std::string& device, const Sheet& rows, const Names& by) {
  const std::vector<reference::Measure> measures = {
      {"count(word)", reference::count, "word"},   {"count(n)", reference::count, "n"},
      {"sum(n)", reference::integer_sum, "n"},     {"sum(x)", reference::float_sum, "x"},
      {"avg(n)", reference::average, "n"},         {"avg(x)", reference::average, "x"},
      {"min(n)", reference::smallest_number, "n"}, {"min(x)", reference::smallest_number, "x"},
      {"max(n)", reference::largest_number, "n"},  {"max(x)", reference::largest_number, "x"},
  };
  NamedList values;
  values.reserve(measures.size());
  for (const reference::Measure& measure : measures) values.emplace_back(measure.name, measure.name);
  Job job(device);
  job.read(rows, declared).aggregate(by, values).write(job.output());
  EXPECT_TRUE(same(job.run().text(), reference::aggregate(rows, by, measures)));
}

TEST_P(Aggregate, GroupsComeInOrderOfFirstAppearance) {
  expect_every_measure(GetParam(), sample(2'000, 0), {"word", "k"});
  expect_every_measure(GetParam(), sample(2'000, 100), {"word", "k"});
}

// More than a worker keeps to itself, at first and then again once it has seen that the keys come back.
TEST_P(Aggregate, ManyGroupsThatKeepComingBack) { expect_every_measure(GetParam(), sample(60'000, 12'000), {"k"}); }

// Enough that GPU workers merge theirs on the device.
TEST_P(Aggregate, WorkersThatEachHaveManyGroupsShareSomeOfThem) {
  expect_every_measure(GetParam(), sample(130'000, 20'000), {"word", "k"});
}

TEST_P(Aggregate, WithoutKeysThereIsOneRow) { expect_every_measure(GetParam(), sample(2'000, 9), {}); }

TEST_P(Aggregate, WithoutRowsThereAreNoGroupsButStillATotal) {
  expect_every_measure(GetParam(), sample(0, 0), {"word", "k"});
  expect_every_measure(GetParam(), sample(0, 0), {});
}

TEST_P(Aggregate, KeysAndValuesAreExpressions) {
  Job job(GetParam());
  job.read("word,at,n\n ab,2024-03-01,1\nCD,1969-12-31,5\nAb ,2020-02-29,4\ncd,2000-01-01,\n")
      .aggregate({"upper(trim(word)) as key"}, {{"rows", "count(*)"},
                                                {"spread", "max(n) - min(n)"},
                                                {"share", "sum(n > 1) / rows"},
                                                {"first", "min(at)"},
                                                {"tag", "key || '!'"}})
      .write(job.output());
  EXPECT_EQ(job.run().text(),
            "key,rows,spread,share,first,tag\nAB,2,3,0.5,2020-02-29,AB!\nCD,2,0,0.5,1969-12-31,CD!\n");
}

TEST_P(Aggregate, TextHasAMinimumAndAMaximum) {
  for (const Sheet& rows : {sample(500, 100), sample(20'000, 8'000)}) {
    Job job(GetParam());
    job.read(rows, declared)
        .aggregate({"k"}, {{"low", "min(word)"}, {"high", "max(word)"}})
        .write(job.output())
        .as("main");
    EXPECT_TRUE(
        same(job.run({.on_cpu = {"main.2"}}).text(),
             reference::aggregate(
                 rows, {"k"}, {{"low", reference::smallest_text, "word"}, {"high", reference::largest_text, "word"}})));
  }
}

Outcome summarise_floats(const std::string& device, const std::string& rows) {
  Job job(device);
  job.read("k,x\n" + rows, {.types = {{"k", DType::f64}, {"x", DType::f64}}})
      .aggregate({"k"}, {{"sum", "sum(x)"}, {"min", "min(x)"}, {"max", "max(x)"}})
      .write(job.output());
  return job.run();
}

TEST_P(Aggregate, NullNaNAndZeroAreOneKeyEach) {
  EXPECT_EQ(summarise_floats(GetParam(), repeat("nan,1\n0.0,2\n,4\n-0.0,8\n-nan,16\n,32\n", 50)).text(),
            "k,sum,min,max\nnan,850.0,1.0,16.0\n0.0,500.0,2.0,8.0\n,1800.0,4.0,32.0\n");
}

TEST_P(Aggregate, FloatSumsAreExactWhereAddingInOrderIsNot) {
  const struct {
    Names values;
    std::string sum_min_max;
  } groups[] = {
      {{"1e16", "1", "-1e16", "1"}, "2.0,-1e+16,1e+16"},
      {{"1e308", "1e308", "-1e308"}, "1e+308,-1e+308,1e+308"},
      {{"1e308", "1e308"}, "inf,1e+308,1e+308"},
      {{"5e-324", "5e-324"}, "1e-323,5e-324,5e-324"},
      {{"1e-300", "1e300"}, "1e+300,1e-300,1e+300"},
      {Names(10, "0.1"), "1.0,0.1,0.1"},
      {{"1", "inf"}, "inf,1.0,inf"},
      {{"-inf", "1"}, "-inf,-inf,1.0"},
      {{"inf", "-inf"}, "nan,-inf,inf"},
      {{"1", "nan", "inf"}, "nan,1.0,nan"},
      {{"", ""}, ",,"},
  };
  std::string rows;
  std::string expected = "k,sum,min,max\n";
  for (std::size_t i = 0; i < std::size(groups); ++i) {
    for (const std::string& value : groups[i].values) rows += fmt::format("{},{}\n", i, value);
    expected += fmt::format("{}.0,{}\n", i, groups[i].sum_min_max);
  }
  EXPECT_EQ(summarise_floats(GetParam(), rows).text(), expected);
}

TEST_P(Aggregate, FloatSumsDoNotDependOnTheOrderOfRows) {
  Random random(1);
  for (const int widest_exponent : {10, 100, 1'000}) {
    SCOPED_TRACE(widest_exponent);
    std::vector<double> values(1'000);
    for (double& value : values) value = std::ldexp(random.real(), random.between(-widest_exponent, widest_exponent));
    const auto engine_sum = [&] {
      std::string rows;
      for (const double value : values) rows += fmt::format("0,{}\n", value);
      return number(summarise_floats(GetParam(), rows).sheet().rows.at(0).at(1));
    };
    const double as_drawn = engine_sum();
    std::ranges::sort(values, {}, [](double value) { return std::abs(value); });
    EXPECT_EQ(engine_sum(), as_drawn);
    long double from_the_smallest = 0;
    for (const double value : values) from_the_smallest += value;
    EXPECT_DOUBLE_EQ(as_drawn, static_cast<double>(from_the_smallest));
  }
}

void sum_integers(Job& job, const std::string& rows) {
  job.read("k,n\n" + rows).aggregate({"k"}, {{"sum", "sum(n)"}, {"avg", "avg(n)"}}).write(job.output());
}

TEST_P(Aggregate, AnIntegerSumMayPassBeyond64BitsOnItsWay) {
  Job job(GetParam());
  sum_integers(job, repeat("up,9223372036854775807\ndown,-9223372036854775807\n", 63) +
                        "up,128\ndown,-128\nup,0\ndown,0\n" +
                        repeat("up,-9223372036854775807\ndown,9223372036854775807\n", 63));
  EXPECT_EQ(job.run().text(), "k,sum,avg\nup,128,1.0\ndown,-128,-1.0\n");
}

TEST_P(Aggregate, AnIntegerSumThatDoesNotFitNamesItsGroup) {
  Job job(GetParam());
  sum_integers(job, "modest,1\nvast,9223372036854775807\nmodest,1\nvast,1\n");
  const Outcome outcome = job.fail();
  EXPECT_TRUE(mentions(outcome.error, {"vast", "sum(n)"}));
  EXPECT_EQ(outcome.files, Files{});
}

TEST_P(Aggregate, AmongManyGroupsTheFirstThatFailsIsNamed) {
  const auto groups_with = [](const std::string& value) {
    std::string rows;
    for (int row = 0; row < 40'000; ++row)
      rows += fmt::format("group {},{}\n", row, row % 9'000 == 8'999 && row > 20'000 ? value : "1");
    return rows + rows;
  };
  Job overflow(GetParam());
  sum_integers(overflow, groups_with("9223372036854775807"));
  EXPECT_TRUE(mentions(overflow.fail().error, {"group 26999", "sum(n)"}));

  Job fault(GetParam());
  fault.read("k,n\n" + groups_with("0")).aggregate({"k"}, {{"log", "ln(sum(n))"}}).write(fault.output());
  EXPECT_TRUE(mentions(fault.fail().error, {"group 26999", "logarithm"}));
}

TEST_P(Aggregate, AMillionGroups) {
  constexpr std::int64_t groups = 1'000'000;
  constexpr std::int64_t seen_twice = 250'000;
  // 7919 is prime, so this visits every key once before it starts again.
  const auto key = [](std::int64_t row) { return row * 7'919 % groups; };
  std::string rows;
  std::string expected = "k,sum,avg\n";
  for (std::int64_t row = 0; row < groups + seen_twice; ++row) rows += fmt::format("group {},{}\n", key(row), row);
  for (std::int64_t row = 0; row < groups; ++row) {
    const bool twice = row < seen_twice;
    expected +=
        fmt::format("group {},{},{}.0\n", key(row), twice ? 2 * row + groups : row, twice ? row + groups / 2 : row);
  }
  Job job(GetParam());
  job.varies_batch_size = false;
  sum_integers(job, rows);
  EXPECT_TRUE(same(job.run().text(), expected));
}

}  // namespace
}  // namespace graphynx::test
