#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Spill);

using Steps = std::function<Flow(const Flow&)>;

// What it gives with ample memory is checked elsewhere.
void expect_the_same_through_disk(const std::string& device, const Steps& steps) {
  static const std::string rows = random_sheet(1, 30'000,
                                               {{"id", row_numbers()},
                                                {"k", sometimes_null(integers(0, 20'000))},
                                                {"word", sometimes_null(one_of(confusable_keys()))},
                                                {"x", sometimes_null(eighths(-99, 99))}})
                                      .csv();
  Job job(device);
  steps(job.read(rows, {.types = {{"word", DType::text}}})).write(job.output());
  const Graph graph = job.builder.build();
  EXPECT_TRUE(run(graph, job.options).notes.empty());
  const Files expected = job.outputs();
  for (const unsigned threads : {1U, 3U}) {
    const Report report =
        run(graph, {.device = device, .threads = threads, .batch_bytes = 20'000, .memory_limit = 400'000});
    EXPECT_TRUE(same(job.outputs().at("out.csv"), expected.at("out.csv")));
    EXPECT_TRUE(mentions(testing::PrintToString(report.notes), {"temporary files"}));
  }
}

TEST_P(Spill, Sort) {
  expect_the_same_through_disk(GetParam(), [](const Flow& rows) { return rows.sort({"word desc", "x"}); });
}

TEST_P(Spill, Aggregate) {
  expect_the_same_through_disk(GetParam(), [](const Flow& rows) {
    return rows.aggregate({"k", "word"},
                          {{"n", "count(*)"}, {"mean", "avg(x / 3)"}, {"spread", "stddev(x)"}, {"end", "last(id)"}});
  });
}

TEST_P(Spill, GroupsThatOutgrowADeviceMoveToTheHost) {
  if (GetParam() == "cpu" || is_webgpu(GetParam())) GTEST_SKIP() << "its groups are on the host as it is";
  Job job(GetParam());
  const Sheet rows = random_sheet(1, 30'000, {{"id", row_numbers()}});
  job.read(rows).aggregate({"id"}, {}).write(job.output());
  const Report report =
      run(job.builder.build(), {.device = GetParam(), .batch_bytes = 20'000, .memory_limit = 400'000});
  EXPECT_TRUE(same(job.outputs().at("out.csv"), rows));
  EXPECT_TRUE(mentions(testing::PrintToString(report.notes), {"moved to the host"}));
}

TEST_P(Spill, QuantilesAndDistinctCounts) {
  expect_the_same_through_disk(GetParam(), [](const Flow& rows) {
    return rows.aggregate({"word"}, {{"middle", "median(x)"}, {"kinds", "count(distinct k)"}});
  });
}

TEST_P(Spill, Distinct) {
  expect_the_same_through_disk(GetParam(), [](const Flow& rows) { return rows.distinct({"k"}, Keep::last); });
}

TEST_P(Spill, Window) {
  expect_the_same_through_disk(GetParam(), [](const Flow& rows) {
    return rows.window({.by = {"word"}, .order = {"k"}, .span = "500"},
                       {{"total", "sum(x)"}, {"before", "lag(id, 3)"}});
  });
}

TEST_P(Spill, EachKindOfJoin) {
  for (const JoinKind how : {JoinKind::inner, JoinKind::full, JoinKind::anti, JoinKind::asof}) {
    expect_the_same_through_disk(GetParam(), [&](const Flow& rows) {
      return rows.join(rows.derive("k", "k * 2"),
                       {.key = {"k"}, .how = how, .suffix = "_2", .asof = {.on = how == JoinKind::asof ? "id" : ""}});
    });
  }
}

}  // namespace
}  // namespace graphynx::test
