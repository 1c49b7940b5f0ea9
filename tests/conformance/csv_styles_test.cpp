// Numbers, dates and bools as people spell them.

#include <gmock/gmock.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(CsvStyles);

// The cells of a column `v` in a file of semicolons, and what is written for them.
Outcome read_cells(const std::string& device, const Names& cells, ReadOptions options = {}) {
  std::string csv = "k;v\n";
  for (const std::string& cell : cells) csv += "a;" + cell + "\n";
  Job job(device);
  options.rejects = job.rejects();
  options.header = 1;
  job.read(csv, options).select({"v"}).write(job.output(), {.delimiter = ';', .header = false});
  return job.run();
}

std::string lines(const Names& cells) {
  std::string text;
  for (const std::string& cell : cells) text += cell + "\n";
  return text;
}

TEST_P(CsvStyles, NumbersThatMayBeListsStayTextUnlessUsed) {
  Job job(GetParam());
  const Flow rows = job.read("a,b,c,d\n\"1,2\",\"101,102,103\",\"1,204.5\",\"1,2\"\n5,106,7,8\n");
  rows.derive("d", "d * 2").write(job.output());
  EXPECT_EQ(job.run().text(), "a,b,c,d\n\"1,2\",\"101,102,103\",1204.5,2.4\n5,106,7.0,16.0\n");
}

TEST_P(CsvStyles, AColumnTellsHowItIsSpelt) {
  const std::vector<std::pair<Names, Names>> cases = {
      {{"1,5", "-1.204,25", "2.000", "1 000", "1,5E3", "\u00A07"},
       {"1.5", "-1204.25", "2000.0", "1000.0", "1500.0", "7.0"}},
      {{"1,234,567", "1,000", "12,34,567", "\u22125"}, {"1234567", "1000", "1234567", "-5"}},
      {{"1,234.5", "1'000", "2\u202F000.25"}, {"1234.5", "1000.0", "2000.25"}},
      {{"9.007.199.254.740.993", "1.000"}, {"9007199254740993", "1000"}},
      {{"02/07/2031", "26.7.2031", "2031-01-02"}, {"2031-07-02", "2031-07-26", "2031-01-02"}},
      {{"2/7/2031", "7/26/2031"}, {"2031-02-07", "2031-07-26"}},
      {{"2024/01/31", "31 Jan 2024", "Sept. 5th, 2023", "1-FEB-2024", "Monday, March 4, 2024"},
       {"2024-01-31", "2024-01-31", "2023-09-05", "2024-02-01", "2024-03-04"}},
      {{"1/31/2024 2:05 PM", "2/1/2024 12:00:01am"}, {"2024-01-31T14:05:00", "2024-02-01T00:00:01"}},
      {{"2024-01-31 9:05:00,5 UTC", "Wed, 31 Jan 2024 10:00:00 +0100"},
       {"2024-01-31T09:05:00.5Z", "2024-01-31T09:00:00Z"}},
      {{"TRUE", "False"}, {"true", "false"}},
  };
  for (const auto& [cells, values] : cases) {
    const Outcome outcome = read_cells(GetParam(), cells);
    EXPECT_EQ(outcome.text(), lines(values));
    EXPECT_THAT(outcome.report.notes, testing::IsEmpty());
  }
}

TEST_P(CsvStyles, WhatWouldLoseSomethingOrCannotTellStaysText) {
  const std::vector<std::pair<Names, std::string>> cases = {
      {{"01/02/2024", "03/04/2024"}, "date_order: {v: day_first}"},
      {{"13/02/2024", "02/13/2024"}, "in some rows"},
      {{"1.234", "2.500"}, "the points in"},
      {{"1,234", "2,500"}, "decimal: {v: \",\"}"},
      {{"1/31/24", "2/1/24"}, ""},
      {{"555 123 456"}, ""},
      {{"192.168.100.200"}, ""},
      {{"2024.1.5"}, ""},
      {{"007,5", "1,5"}, ""},
      {{"$5", "12%"}, ""},
      {{"yes", "no"}, ""},
      {{"2024-01-31 10:00 EST"}, ""},
      {{"1,5", "2.5"}, ""},
  };
  for (const auto& [cells, note] : cases) {
    const Outcome outcome = read_cells(GetParam(), cells);
    EXPECT_EQ(outcome.text(), lines(cells));
    EXPECT_EQ(outcome.report.notes.empty(), note.empty()) << cells[0];
    EXPECT_TRUE(mentions(outcome.report.notes.empty() ? "" : outcome.report.notes[0], {note}));
  }
}

TEST_P(CsvStyles, ADeclaredColumnTakesSignsOfMoneyAndOptionsSettleWhatIsOpen) {
  const ReadOptions real{.types = {{"v", DType::f64}}};
  const ReadOptions date{.types = {{"v", DType::date}}};
  EXPECT_EQ(read_cells(GetParam(), {"$1,234.50", "-€5", "£-2", "(7.5)", "3 ¥", "12.3%", "$5%", "1,23.4"}, real).text(),
            lines({"1234.5", "-5.0", "-2.0", "-7.5", "3.0", "0.123"}));
  EXPECT_EQ(read_cells(GetParam(), {"1.204,5 €", "7,5 %"}, real).text(), lines({"1204.5", "0.075"}));
  EXPECT_EQ(read_cells(GetParam(), {"1/31/24", "2/1/69", "20240229", "5-Mar-24"}, date).text(),
            lines({"2024-01-31", "1969-02-01", "2024-02-29", "2024-03-05"}));
  EXPECT_EQ(read_cells(GetParam(), {"1,234"}, {.decimal = {{"*", ','}}}).text(), "1.234\n");
  EXPECT_EQ(read_cells(GetParam(), {"1,234"}, {.decimal = {{"v", '.'}, {"*", ','}}}).text(), "1234\n");
  EXPECT_EQ(read_cells(GetParam(), {"1.000", "2,0"}, {.types = {{"v", DType::i64}}, .decimal = {{"v", ','}}}).text(),
            "1000\n2\n");
  EXPECT_EQ(read_cells(GetParam(), {"01/02/2024"}, {.date_order = {{"v", DateOrder::month_first}}}).text(),
            "2024-01-02\n");
  EXPECT_EQ(
      read_cells(GetParam(), {"01/02/03"}, {.types = date.types, .date_order = {{"v", DateOrder::year_first}}}).text(),
      "2001-02-03\n");
  EXPECT_EQ(read_cells(GetParam(), {"01/02/2024"}, date).report.rows_rejected, 1U);
  EXPECT_EQ(read_cells(GetParam(), {"1,234"}, real).report.rows_rejected, 1U);
}

TEST_P(CsvStyles, OneColumnsDecimalCommasTellOfAnothersThousands) {
  Job job(GetParam());
  job.read("n;x\n1.204;1,5\n2.000;2\n").write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "n,x\n1204,1.5\n2000,2.0\n");
}

TEST_P(CsvStyles, ThreeDigitsAfterEveryMarkAmongIntegersAreThousands) {
  for (const std::string mark : {".", ","}) {
    Job job(GetParam());
    job.read("n;year\n" + repeat("1" + mark + "200;2" + mark + "013\n558;2" + mark + "014\n", 10)).write(job.output());
    const Outcome outcome = job.run();
    EXPECT_EQ(outcome.text(), "n,year\n" + repeat("1200,2013\n558,2014\n", 10));
    EXPECT_THAT(outcome.report.notes, testing::IsEmpty());
  }
}

TEST_P(CsvStyles, DecimalCommasAndLocalDatesNeedNoSlowPath) {
  Job job(GetParam());
  job.read("x;day;\r\n" + repeat("-12,25;31.01.2024;\r\n", 500)).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), "x,day\n" + repeat("-12.25,2024-01-31\n", 500)));
  EXPECT_EQ(outcome.report.rows_on_slow_path, 0U);
}

TEST_P(CsvStyles, ACellLongAfterTheSampleDecidesForTheWholeColumn) {
  const auto first_and_last = [](const std::string& usual, const std::string& last, const std::string& use,
                                 const ReadOptions& options = {}) {
    Job job(GetParam());
    job.varies_batch_size = false;
    job.read("k;v\n1;" + usual + "\n" + repeat("0;" + usual + "\n", 90'000) + "1;" + last + "\n", options)
        .filter("k = 1")
        .select({use})
        .write(job.output(), {.header = false});
    return job.run().text();
  };
  EXPECT_EQ(first_and_last("01/02/2024", "01/13/2024", "v"), "2024-01-02\n2024-01-13\n");
  EXPECT_EQ(first_and_last("01/02/2024", "13/01/2024", "month(v)"), "2\n1\n");
  EXPECT_EQ(first_and_last("1.204", "7,5", "v + 0"), "1204.0\n7.5\n");
  EXPECT_EQ(first_and_last("1.204", "7,5", "v", {.types = {{"v", DType::f64}}}), "1204.0\n7.5\n");
  EXPECT_EQ(first_and_last("1,204", "7.5", "v"), "1204.0\n7.5\n");
  EXPECT_EQ(first_and_last("12", "7,75", "v * 2"), "24.0\n15.5\n");
}

TEST_P(CsvStyles, AFractionAfterAMillionIntegersIsNeverRounded) {
  Job job(GetParam());
  job.varies_batch_size = false;
  job.read("v\n" + repeat("1\n", 1'000'000) + "7.75\n").aggregate({}, {{"total", "sum(v)"}}).write(job.output());
  EXPECT_EQ(job.run().text(), "total\n1000007.75\n");
}

TEST_P(CsvStyles, UsingAColumnThatCannotTellNamesTheOption) {
  for (const char* condition : {"year(v) = 2024", "v > '2024-01-15'"}) {
    Job job(GetParam());
    job.read("v\n01/02/2024\n").filter(condition).write(job.output());
    EXPECT_TRUE(refused([&] { job.builder.build(); }, {"two ways", "date_order"}));
  }
}

TEST_P(CsvStyles, YesAndNoAreBoolsWhereTheGraphNeedsThem) {
  Job job(GetParam());
  job.read("k,paid\n1,Yes\n2,no\n3,Y\n").filter("paid").select({"k"}).write(job.output());
  EXPECT_EQ(job.run().text(), "k\n1\n3\n");
}

}  // namespace
}  // namespace graphynx::test
