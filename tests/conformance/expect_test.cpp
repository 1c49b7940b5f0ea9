#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Expect);

constexpr const char* order_lines = "id,qty\n1,5\n2,-1\n3,\n3,200\n5,oops\n";

Flow read_orders(Job& job) { return job.read(order_lines, {.types = {{"qty", DType::i32}}, .rejects = job.rejects()}); }

TEST_P(Expect, ARowThatBreaksARuleIsRejectedUnderItsName) {
  Job job(GetParam());
  read_orders(job).expect({.rows = {{"positive", "qty > 0"}, {"modest", "qty < 100"}}}).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "id,qty\n1,5\n");
  const Sheet rejects = outcome.rejects({"reason"});
  ASSERT_EQ(rejects.rows.size(), 4U);
  for (std::size_t row = 0; const char* word : {"positive", "positive", "modest", "oops"})
    EXPECT_TRUE(mentions(*rejects.rows[row++][0], {word}));
}

TEST_P(Expect, WithoutRejectsItStopsTheRun) {
  Job job(GetParam());
  job.read("id,qty\n1,5\n2,-1\n").expect({.rows = {{"positive", "qty > 0"}}}).write(job.output());
  EXPECT_TRUE(mentions(job.fail().error, {"in1.csv:3", "positive"}));
}

TEST_P(Expect, ARuleOnTheTableFailsBeforeAnyOutputIsReplaced) {
  const std::pair<ExpectOptions, Names> cases[] = {
      {{.table = {{"enough", "count(*) >= 5"}}}, {"enough"}},
      {{.unique = {"id"}}, {"unique", "id", "3"}},
      {{.max_rejected = 0.19}, {"1 of", "5"}},
      {{.rows = {{"positive", "qty > 0"}}, .max_rejected = 0.5}, {"3 of", "5"}},
  };
  for (const auto& [rules, phrases] : cases) {
    Job job(GetParam());
    job.leave_earlier_output("out.csv", "yesterday");
    read_orders(job).write(job.output()).expect(rules).write(job.output("later.csv"));
    const Outcome outcome = job.fail();
    EXPECT_TRUE(mentions(outcome.error, phrases));
    EXPECT_EQ(outcome.text(), "yesterday");
    EXPECT_FALSE(outcome.files.contains("later.csv"));
    EXPECT_TRUE(mentions(outcome.text("rejects.csv"), {"oops"}));
  }
}

TEST_P(Expect, RulesThatHoldChangeNothing) {
  Job job(GetParam());
  read_orders(job)
      .expect({.table = {{"enough", "count(*) = 4"}}, .unique = {"id", "qty"}, .max_rejected = 0.2})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "id,qty\n1,5\n2,-1\n3,\n3,200\n");
}

}  // namespace
}  // namespace graphynx::test
