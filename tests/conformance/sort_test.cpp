#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/reference_tables.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Sort);

Sheet sample(int rows) {
  return random_sheet(1, rows,
                      {{"id", row_numbers()},
                       {"word", sometimes_null(one_of(confusable_keys()))},
                       {"x", sometimes_null(one_of({"-inf", "-1.5", "-0.0", "0.0", "5e-324", "2.5", "inf", "nan"}))}});
}

const ReadOptions declared{.types = {{"id", DType::i64}, {"word", DType::text}, {"x", DType::f64}}};

TEST_P(Sort, IsStableAndPutsNaNAfterNumbersAndNullsLast) {
  const struct {
    Names written;
    std::vector<reference::SortKey> meant;
  } cases[] = {
      {{"x"}, {{.column = "x", .is_number = true}}},
      {{"x desc"}, {{.column = "x", .is_number = true, .descending = true}}},
      {{"x nulls first"}, {{.column = "x", .is_number = true, .nulls_first = true}}},
      {{"word"}, {{.column = "word"}}},
      {{"word desc nulls first", "x"},
       {{.column = "word", .descending = true, .nulls_first = true}, {.column = "x", .is_number = true}}},
      {{"x", "-id"}, {{.column = "x", .is_number = true}, {.column = "id", .is_number = true, .descending = true}}},
  };
  const Sheet rows = sample(700);
  for (const auto& [written, meant] : cases) {
    SCOPED_TRACE(testing::PrintToString(written));
    Job job(GetParam());
    job.read(rows, declared).sort(written).write(job.output());
    EXPECT_TRUE(same(job.run().text(), reference::sort(rows, meant)));
  }
}

TEST_P(Sort, NoRowsStayNoRows) {
  Job job(GetParam());
  job.read(sample(0), declared).sort({"x"}).write(job.output());
  EXPECT_EQ(job.run().text(), "id,word,x\n");
}

TEST_P(Sort, LaterStepsSeeTheSortedOrder) {
  const Sheet rows = sample(700);
  Job job(GetParam());
  job.read(rows, declared)
      .sort({"word desc"})
      .as("main")
      .aggregate({"word"}, {{"total", "sum(id)"}})
      .write(job.output())
      .as("later");
  const Sheet sorted = reference::sort(rows, {{.column = "word", .descending = true}});
  EXPECT_TRUE(same(job.run({.anywhere = {"later"}}).text(),
                   reference::aggregate(sorted, {"word"}, {{"total", reference::integer_sum, "id"}})));
}

}  // namespace
}  // namespace graphynx::test
