// The steps that pick, repeat and relate rows. test_random_pipelines.py combines them.

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(RowSteps);

constexpr const char* visits = "id,who,x\n1,ann,2.0\n2,bob,\n3,ann,4.0\n4,,1.0\n5,bob,8.0\n6,ann,\n7,,3.0\n";

TEST_P(RowSteps, DistinctKeepsTheFirstOrLastRowInItsPlace) {
  Job job(GetParam());
  const Flow rows = job.read(visits);
  rows.distinct({"who"}).write(job.output("first.csv"));
  rows.distinct({"who"}, Keep::last).write(job.output("last.csv"));
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text("first.csv"), "id,who,x\n1,ann,2.0\n2,bob,\n4,,1.0\n");
  EXPECT_EQ(outcome.text("last.csv"), "id,who,x\n5,bob,8.0\n6,ann,\n7,,3.0\n");
}

TEST_P(RowSteps, ARowIsStillKnownByItsLineAfterItHasMoved) {
  Job job(GetParam());
  job.read(visits, {.rejects = job.rejects()})
      .distinct({"who"}, Keep::last)
      .sort({"id desc"})
      .window({}, {{"place", "row_number()"}})
      .as("moved")
      .expect({.rows = {{"has_x", "x is not null"}}})
      .write(job.output());
  const Outcome outcome = job.run({.anywhere = {"moved"}});
  EXPECT_EQ(outcome.text(), "id,who,x,place\n7,,3.0,1\n5,bob,8.0,3\n");
  EXPECT_EQ(outcome.rejects({"line", "raw"}).csv(), "line,raw\n7,\"6,ann,\"\n");
}

TEST_P(RowSteps, TheTopRowsOfASortKeepTiesInOrder) {
  Job job(GetParam());
  job.read(visits).sort({"who desc"}).limit(3, 1).write(job.output());
  EXPECT_EQ(job.run().text(), "id,who,x\n5,bob,8.0\n1,ann,2.0\n3,ann,4.0\n");
}

TEST_P(RowSteps, ASampleDependsOnItsSeedAlone) {
  Job job(GetParam());
  const Flow rows = job.read(random_sheet(1, 4000, {{"id", row_numbers()}}));
  rows.sample({.fraction = 0.25, .seed = 1}).write(job.output("quarter.csv"));
  rows.sample({.rows = 5, .seed = 1}).write(job.output("one.csv"));
  rows.sample({.rows = 5, .seed = 2}).write(job.output("two.csv"));
  const Outcome outcome = job.run();
  EXPECT_NEAR(static_cast<double>(outcome.sheet("quarter.csv").rows.size()), 1000, 100);
  // No version may pick others.
  EXPECT_EQ(outcome.text("one.csv"), "id\n511\n901\n1888\n2178\n3228\n");
  EXPECT_NE(outcome.text("two.csv"), outcome.text("one.csv"));
}

TEST_P(RowSteps, EachKindOfJoinKeepsItsRows) {
  const std::pair<JoinKind, std::string> cases[] = {
      {JoinKind::right, "k,a,b\n2,y,p\n2,y,q\n3,,r\n,,s\n"},
      {JoinKind::full, "k,a,b\n1,x,\n2,y,p\n2,y,q\n,z,\n3,,r\n,,s\n"},
      {JoinKind::semi, "k,a\n2,y\n"},
      {JoinKind::anti, "k,a\n1,x\n,z\n"},
  };
  for (const auto& [how, expected] : cases) {
    Job job(GetParam());
    const Flow right = job.read("k,b\n2,p\n3,r\n2,q\n,s\n").as("right");
    job.read("k,a\n1,x\n2,y\n,z\n").join(right, {.key = {"k"}, .how = how}).write(job.output());
    EXPECT_EQ(job.run({.anywhere = {"right"}}).text(), expected);
  }
}

TEST_P(RowSteps, AnAsOfJoinTakesTheNearestEarlierRow) {
  const std::pair<AsOfOptions, std::string> cases[] = {
      {{.on = "t"}, "t,v\n5,b\n1,\n9,b\n3,a\n"},
      {{.on = "t", .strict = true}, "t,v\n5,a\n1,\n9,b\n3,a\n"},
      {{.on = "t", .tolerance = "1"}, "t,v\n5,b\n1,\n9,\n3,a\n"},
      {{.on = "t", .forward = true}, "t,v\n5,b\n1,a\n9,\n3,b\n"},
  };
  for (const auto& [asof, expected] : cases) {
    Job job(GetParam());
    const Flow right = job.read("t,v\n5,b\n2,a\n").as("right");
    job.read("t\n5\n1\n9\n3\n")
        .join(right, {.key = {}, .how = JoinKind::asof, .asof = asof})
        .as("left")
        .write(job.output());
    EXPECT_EQ(job.run({.on_cpu = {"left.2"}, .anywhere = {"right"}}).text(), expected);
  }
}

TEST_P(RowSteps, AWindowLeavesRowsInTheirOrder) {
  Job job(GetParam());
  job.read(visits)
      .window({.by = {"who"}, .order = {"id"}, .rows = 2, .current = false},
              {{"before", "sum(x)"}, {"filled", "ffill(x)"}, {"next", "lead(id)"}})
      .as("rows")
      .write(job.output());
  EXPECT_EQ(job.run({.on_cpu = {"rows.2"}}).sheet().select({"id", "before", "filled", "next"}).csv(),
            "id,before,filled,next\n1,,2.0,3\n2,,,5\n3,2.0,4.0,6\n4,,1.0,7\n5,,8.0,\n6,6.0,4.0,\n7,1.0,3.0,\n");
}

TEST_P(RowSteps, SpreadsPicksAndDistinctCountsRunOnTheDevice) {
  Job job(GetParam());
  job.read(visits)
      .aggregate({"who"}, {{"spread", "variance(x)"},
                           {"start", "first(x)"},
                           {"end", "last(x ignore nulls)"},
                           {"kinds", "count(distinct id // 2)"}})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "who,spread,start,end,kinds\nann,2.0,2.0,4.0,3\nbob,,,8.0,2\n,2.0,1.0,3.0,2\n");
}

TEST_P(RowSteps, ListsAreExplodedOrPadded) {
  Job job(GetParam());
  const Flow lists = job.read("id,tags\n1,\"4,5,6\"\n2,\n3,7\n", {.types = {{"tags", DType::text}}})
                         .derive("tags", "string_split(tags, ',')");
  lists.explode("tags").write(job.output());
  lists.tensor("t", {padded("tags", 2, "'0'")}, {.dtype = DType::i32}).select({"t"}).write(job.output("padded.csv"));
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "id,tags\n1,4\n1,5\n1,6\n2,\n3,7\n");
  EXPECT_EQ(outcome.text("padded.csv"), "t_1,t_2\n4,5\n0,0\n7,0\n");
}

TEST_P(RowSteps, ATemplateDerivesAColumnForEachThatIsSelected) {
  Job job(GetParam());
  job.read("x1,y,x2\n1,2,3\n")
      .derive("twice_{}", "2 * columns('^x') + y")
      .rename({{"x1", "y"}, {"y", "x1"}})
      .drop({"x2"})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "y,x1,twice_x1,twice_x2\n1,2,4,8\n");
}

TEST_P(RowSteps, ConcatMatchesColumnsByNameAndWidensTypes) {
  Job job(GetParam());
  job.read("a,b\n1,x\n").concat(job.read("c,a\ntrue,2.5\n"), ColumnPolicy::all).write(job.output());
  EXPECT_EQ(job.run().text(), "a,b,c\n1.0,x,\n2.5,,true\n");
}

TEST_P(RowSteps, WhatIsFittedAppliesToNewRows) {
  GraphBuilder training;
  Job job(GetParam());
  training.read(job.input("train.csv", visits)).fitted(Fitting::impute_mean, {"x"}).fitted(Fitting::one_hot, {"who"});
  const FitReport fit = training.fit({.device = GetParam()});
  job.read("x,who\n,bob\n5,ann\n", fit.reads.at(0).second)
      .fitted(Fitting::impute_mean, {}, {.learned = fit.steps.at(0).second})
      .fitted(Fitting::one_hot, {}, {.learned = fit.steps.at(1).second})
      .select({"x", "who"})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "x,who_1,who_2\n3.6,0.0,1.0\n5.0,1.0,0.0\n");
}

TEST_P(RowSteps, ABuilderKeepsWhatItLearnedFromTheCallersTables) {
  GraphBuilder builder;
  const Schema schema{{"x", TensorType::column(DType::f64)}};
  builder.input("first", schema).fitted(Fitting::min_max, {"x"}).concat(builder.input("second", schema)).output("both");
  const auto table_of = [](const std::vector<double>& values) { return Table{{Column::of(values)}, values.size()}; };
  builder.fit({.device = GetParam()}, {{"first", table_of({2, 6})}, {"second", table_of({0})}});
  const Report report =
      Plan(builder.build(), {.device = GetParam()}).run({{"first", table_of({3})}, {"second", table_of({7})}});
  const std::span<const double> both = report.tables.at("both").columns[0].values<double>();
  EXPECT_EQ(std::vector(both.begin(), both.end()), (std::vector<double>{0.25, 7}));
}

}  // namespace
}  // namespace graphynx::test
