// Rows that go bad in a step: which ones do, where they go, and what is said about them.

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Faults);

const std::string header = "n,x,word\n";
const std::string good = "1,1,5\n";
const std::string good_result = "2,0.0,5\n";

ReadOptions declared(const std::filesystem::path& rejects = {}) {
  return {.types = {{"n", DType::i32}, {"x", DType::f64}, {"word", DType::text}}, .rejects = rejects};
}

const std::string orders = "qty,price,code\n";

void add_steps_that_can_fault(Job& job, const std::string& rows, const std::filesystem::path& rejects = {}) {
  const ReadOptions options{.types = {{"qty", DType::i32}, {"price", DType::f64}, {"code", DType::text}},
                            .rejects = rejects};
  job.read(orders + rows, options)
      .derive("twice", "qty * 2")
      .derive("log", "ln(price)")
      .derive("count", "cast(code as u8)")
      .tensor("t", {"price", "twice"})
      .select({"cast(t[2] as i64) as twice", "log", "count"})
      .write(job.output())
      .as("main");
}

struct Case {
  std::string row;
  std::string step;
  std::string column;
  std::string value;
};

const Case cases[] = {
    {"12 pcs,1,5", "main.1", "qty", "12 pcs"}, {"2000000000,1,5", "main.2", "qty", "2000000000"},
    {"1,0,5", "main.3", "price", "0.0"},       {"1,-2.5,5", "main.3", "price", "-2.5"},
    {"1,1,five", "main.4", "code", "five"},    {"1,1,256", "main.4", "code", "256"},
    {"1,,5", "main.5", "price", "null"},       {"2000000000,0,five", "main.2", "qty", "2000000000"},
};

TEST_P(Faults, ABadRowLeavesTheFlowAtTheFirstStepThatFails) {
  std::string rows;
  Sheet rejects{{"line", "offset", "step", "column", "raw"}};
  for (int i = 0; i < 160; ++i) {
    const Case& each = cases[i % std::size(cases)];
    rows += good;
    rejects.rows.push_back(
        {spell(2 * i + 3), std::to_string(orders.size() + rows.size()), each.step, each.column, each.row});
    rows += each.row + "\n";
  }
  Job job(GetParam());
  add_steps_that_can_fault(job, rows, job.rejects());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), "twice,log,count\n" + repeat(good_result, 160)));
  EXPECT_TRUE(same(outcome.rejects(rejects.names), rejects));
  EXPECT_EQ(outcome.step("main.3").rows_rejected, 40U);
}

TEST_P(Faults, WithoutRejectsTheEarliestBadRowStopsTheRun) {
  std::string later;
  for (const Case& each : cases) later += each.row + "\n";
  for (const Case& each : cases) {
    SCOPED_TRACE(each.row);
    Job job(GetParam());
    add_steps_that_can_fault(job, repeat(good, 200) + each.row + "\n" + repeat(later, 20));
    const Outcome outcome = job.fail();
    EXPECT_TRUE(mentions(outcome.error, {"in1.csv:202:", each.column, each.value}));
    EXPECT_EQ(outcome.files, Files{});
  }
}

TEST_P(Faults, OnlyARunThatSucceedsReplacesAnEarlierOutput) {
  Job failing(GetParam());
  failing.leave_earlier_output("out.csv", "earlier");
  add_steps_that_can_fault(failing, repeat(good, 200) + "1,0,5\n");
  EXPECT_EQ(failing.fail().files, (Files{{"out.csv", "earlier"}}));

  Job succeeding(GetParam());
  succeeding.leave_earlier_output("out.csv", std::string(1'000, 'e'));
  add_steps_that_can_fault(succeeding, good);
  EXPECT_EQ(succeeding.run().files, (Files{{"out.csv", "twice,log,count\n" + good_result}}));
}

TEST_P(Faults, WhatIsNotEvaluatedCannotFault) {
  Job job(GetParam());
  job.read(header + "2000000000,0,five\n1,1,5\n7,-1,five\n", declared())
      .derive("unused", "ln(x) + n * 2")
      .filter("x >= 0")
      .select({"case when x > 0 then ln(x) else -1 end as branch", "case when n < 9 then n * 2 end as small",
               "case when n < 0 then ln(0) end as constant", "x > 0 and ln(x) < 1 as conjunction",
               "coalesce(n, cast(word as i32)) as fallback", "try_cast(word as i32) as tried", "sqrt(x) as filtered"})
      .write(job.output());
  EXPECT_EQ(
      job.run().text(),
      "branch,small,constant,conjunction,fallback,tried,filtered\n-1.0,,,false,2000000000,,0.0\n0.0,2,,true,1,5,1.0\n");
}

TEST_P(Faults, NoFilterMovesAcrossAStepThatCanFault) {
  Job job(GetParam());
  job.read(header + "1,0,a\n2,1,b\n", declared(job.rejects())).derive("x", "ln(x)").filter("n > 1").write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), header + "2,0.0,b\n");
  EXPECT_EQ(outcome.rejects({"line"}).csv(), "line\n2\n");
}

TEST_P(Faults, ARowThatFailsInOneBranchStaysInTheOther) {
  Job job(GetParam());
  const Flow shared = job.read(header + repeat("1,0,a\n2,1,b\n", 50), declared(job.rejects())).as("shared");
  shared.select({"n", "ln(x) as log"}).write(job.output("logs.csv")).as("logs");
  shared.select({"n", "word"}).write(job.output("words.csv")).as("words");
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text("logs.csv"), "n,log\n" + repeat("2,0.0\n", 50));
  EXPECT_EQ(outcome.text("words.csv"), "n,word\n" + repeat("1,a\n2,b\n", 50));
  EXPECT_EQ(outcome.rejects({"step", "raw"}).csv(), "step,raw\n" + repeat("logs.1,\"1,0,a\"\n", 50));
}

TEST_P(Faults, AfterAnExpandingJoinOnlyTheBadPairLeaves) {
  Job job(GetParam());
  job.read("n,y\n1,4\n1,-1\n1,9\n2,16\n").as("right");
  job.read(header + repeat("2,0,a\n1,0,b\n", 40), declared(job.rejects()))
      .join("right", {.key = {"n"}})
      .select({"word", "sqrt(y) as root"})
      .write(job.output());
  const Outcome outcome = job.run({.on_cpu = {"right"}});
  EXPECT_EQ(outcome.text(), "word,root\n" + repeat("a,4.0\nb,2.0\nb,3.0\n", 40));
  Sheet rejects{{"line", "raw"}};
  for (int i = 0; i < 40; ++i) rejects.rows.push_back({spell(2 * i + 3), "1,0,b"});
  EXPECT_TRUE(same(outcome.rejects(rejects.names), rejects));
}

void take_logarithms_after_a_sort(Job& job, const std::filesystem::path& rejects) {
  const std::string filler = repeat(good, 100);
  job.read(header + filler + "9,0,\"two\nlines\"\n" + filler + "0,-1,sorts first\n", declared(rejects))
      .sort({"n"})
      .on("cpu")
      .as("main")
      .select({"ln(x) as log"})
      .write(job.output())
      .as("later");
}

TEST_P(Faults, AfterASortRejectsAreStillInInputOrder) {
  Job job(GetParam());
  take_logarithms_after_a_sort(job, job.rejects());
  const Outcome outcome = job.run({.anywhere = {"later"}});
  EXPECT_EQ(outcome.text(), "log\n" + repeat("0.0\n", 200));
  EXPECT_EQ(outcome.rejects({"line", "offset", "raw"}).rows,
            (std::vector<Row>{{"102", "609", "9,0,\"two\nlines\""}, {"204", "1225", "0,-1,sorts first"}}));
}

TEST_P(Faults, AfterASortTheEarliestRowOfTheInputIsNamed) {
  Job job(GetParam());
  take_logarithms_after_a_sort(job, {});
  EXPECT_TRUE(mentions(job.fail().error, {"in1.csv:102:"}));
}

TEST_P(Faults, AfterAnAggregateTheRunStopsNamesTheGroupAndWritesOnlyItsRejects) {
  Job job(GetParam());
  job.read(header + "1,2,apples\n1,3,pears\nbad,1,plums\n1,-3,pears\n1,0,quinces\n", declared(job.rejects()))
      .aggregate({"word"}, {{"total", "sum(x)"}})
      .select({"ln(total) as log"})
      .write(job.output());
  const Outcome outcome = job.fail();
  EXPECT_TRUE(mentions(outcome.error, {"pears", "logarithm"}));
  EXPECT_EQ(outcome.files.size(), 1U);
  EXPECT_EQ(outcome.rejects({"line", "column"}).csv(), "line,column\n4,n\n");
}

TEST_P(Faults, MoreRejectsAfterASortThanAreKeptInMemoryAreAllInInputOrder) {
  constexpr int rows = 250'000;
  std::string csv = "n\n";
  std::string lines = "line,raw\n";
  for (int n = 1; n <= rows; ++n) {
    csv += std::to_string(n) + "\n";
    if (n < rows) lines += std::to_string(n + 1) + "," + std::to_string(n) + "\n";
  }
  Job job(GetParam());
  job.varies_batch_size = false;
  job.read(csv, {.rejects = job.rejects()}).sort({"n desc"}).select({"ln(n - 249999) as y"}).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "y\n0.0\n");
  EXPECT_TRUE(same(outcome.rejects({"line", "raw"}).csv(), lines));
}

}  // namespace
}  // namespace graphynx::test
