// The types of columns that nobody declared.

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Inference);

// More rows of four bytes than the sample holds.
constexpr std::size_t beyond_the_sample = 80'000;

TEST_P(Inference, AColumnGetsTheNarrowestTypeThatLosesNothing) {
  Job job(GetParam());
  job.read(
         "flag,whole,real,day,at,code,word,big,huge\n"
         "true,1,1,2024-02-29,2024-02-29,007,NA,9007199254740993,18446744073709551617\n"
         "NA,NA,N/A,null,NA,12,null,,1\n"
         "FALSE,-3,2.5,1969-12-31,2024-03-01 10:00,3,x,-9223372036854775808,2\n")
      .write(job.output())
      .as("main");
  Names types;
  for (const Field& field : job.builder.build().schema("main")) types.push_back(field.type.to_string());
  EXPECT_EQ(types, (Names{"bool", "i64", "f64", "date", "timestamp", "text", "text", "i64", "text"}));
  EXPECT_EQ(job.run().text(),
            "flag,whole,real,day,at,code,word,big,huge\n"
            "true,1,1.0,2024-02-29,2024-02-29T00:00:00,007,NA,9007199254740993,18446744073709551617\n"
            ",,,,,12,null,,1\n"
            "false,-3,2.5,1969-12-31,2024-03-01T10:00:00,3,x,-9223372036854775808,2\n");
}

TEST_P(Inference, ALateFractionWidensAColumnThatIsUsedAsANumber) {
  Job job(GetParam());
  job.read("a,b\n" + repeat("1,2\n", beyond_the_sample) + "1,7.75\n1,3\n", {.rejects = job.rejects()})
      .select({"b * 2 as twice"})
      .write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), "twice\n" + repeat("4.0\n", beyond_the_sample) + "15.5\n6.0\n"));
  EXPECT_EQ(outcome.report.rows_read, beyond_the_sample + 2);
  EXPECT_EQ(outcome.report.rows_rejected, 0U);
  EXPECT_TRUE(mentions(testing::PrintToString(outcome.report.notes), {"f64"}));
}

TEST_P(Inference, ALateMisfitMakesAPassedThroughColumnText) {
  for (const std::string misfit : {"12mi", "007", "+44", "9223372036854775809"}) {
    SCOPED_TRACE(misfit);
    Job job(GetParam());
    job.varies_batch_size = misfit == "12mi";
    const std::string csv = "a,b\n1,NA\n" + repeat("1,2\n", beyond_the_sample) + "1," + misfit + "\n";
    job.read(csv).write(job.output());
    EXPECT_TRUE(same(job.run().text(), csv));
  }
}

TEST_P(Inference, OneRestartSettlesEveryColumn) {
  Job job(GetParam());
  const std::string filler = repeat("1,2\n", beyond_the_sample);
  job.read("a,b\n" + filler + "0.5,2\n" + filler + "1,x\n").write(job.output());
  const std::string widened = repeat("1.0,2\n", beyond_the_sample);
  EXPECT_TRUE(same(job.run().text(), "a,b\n" + widened + "0.5,2\n" + widened + "1.0,x\n"));
}

TEST_P(Inference, AMisfitIsABadRowInAColumnThatIsUsedAsANumber) {
  for (const std::size_t before : {std::size_t{5}, beyond_the_sample}) {
    SCOPED_TRACE(before);
    Job job(GetParam());
    job.read("a,b\n" + repeat("1,2\n", before) + "1,12mi\n1,3\n", {.rejects = job.rejects()})
        .select({"b * 2 as twice"})
        .write(job.output());
    const Outcome outcome = job.run();
    EXPECT_TRUE(same(outcome.text(), "twice\n" + repeat("4\n", before) + "6\n"));
    EXPECT_EQ(outcome.rejects({"line", "column", "raw"}).rows,
              (std::vector<Row>{{std::to_string(before + 2), "b", "1,12mi"}}));
  }
}

TEST_P(Inference, AColumnThatIsEmptyThroughoutTheSampleTakesItsLaterValues) {
  Job job(GetParam());
  const std::string csv = "a,b\n" + repeat("10,\n", beyond_the_sample) + "1,late\n";
  job.read(csv).write(job.output());
  EXPECT_TRUE(same(job.run().text(), csv));
}

TEST_P(Inference, AColumnThatIsEmptyInTheSampleTakesItsTypeFromTheRest) {
  Job job(GetParam());
  job.varies_batch_size = false;
  job.read("a,day,other\n" + repeat("1,,\n", beyond_the_sample) + "1,2024-03-05,x\n1,2024-01-09,y\n",
           {.rejects = job.rejects()})
      .aggregate({}, {{"last", "max(day)"}, {"word", "count(other)"}})
      .write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "last,word\n2024-03-05,2\n");
  EXPECT_EQ(outcome.report.rows_rejected, 0U);
}

TEST_P(Inference, AColumnThatOnlyStartsWithNumbersIsText) {
  Job job(GetParam());
  job.varies_batch_size = false;
  job.read("a,b\n" + repeat("1,2\n", beyond_the_sample) + repeat("1,x\n", 3 * beyond_the_sample),
           {.rejects = job.rejects()})
      .aggregate({"greatest(b, b) as b"}, {{"n", "count(*)"}})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "b,n\n2,80000\nx,240000\n");
}

TEST_P(Inference, IdentifiersBeyondI64AreNeverRounded) {
  Job job(GetParam());
  job.read("id\n1234567890123456789\n1234567890123456788\n18446744073709551615\n")
      .filter("id <> 1234567890123456789")
      .write(job.output());
  EXPECT_EQ(job.run().text(), "id\n1234567890123456788\n18446744073709551615\n");
}

TEST_P(Inference, ComparingWithADateIsAUseAsDates) {
  for (const char* condition : {"day >= '2024-01-01'", "day = '2024-01-05'"}) {
    Job job(GetParam());
    job.read("day\n2024-01-05\nunknown\n2023-01-01\n2022-05-05\n", {.rejects = job.rejects()})
        .filter(condition)
        .write(job.output());
    const Outcome outcome = job.run();
    EXPECT_EQ(outcome.text(), "day\n2024-01-05\n");
    EXPECT_EQ(outcome.rejects({"line"}).csv(), "line\n3\n");
  }
}

TEST_P(Inference, CodesMeetIntegersAsTextInAJoin) {
  Job job(GetParam());
  const Flow codes = job.read("zip,name\n02134,a\n10001,b\nA7,c\nNA,d\n94110,e\n");
  codes
      .join(job.read("zip,city\n10001,NY\n2134,wrong\nNA,none\n").as("cities"), {.key = {"zip"}, .how = JoinKind::left})
      .write(job.output())
      .as("main");
  EXPECT_EQ(job.run({.on_cpu = {"cities"}}).text(), "zip,name,city\n02134,a,\n10001,b,NY\nA7,c,\nNA,d,\n94110,e,\n");
}

}  // namespace
}  // namespace graphynx::test
