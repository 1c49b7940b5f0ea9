// Lines that have the table's shape and are no rows, and rows that look like none, on each device and at each batch
// edge.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(CsvRows);

Outcome as_text(const std::string& device, const std::string& csv, ReadOptions options = {}) {
  Job job(device);
  options.all_text = true;
  job.read(csv, options).write(job.output());
  return job.run();
}

TEST_P(CsvRows, AHeaderThatComesAgainIsSkipped) {
  for (const std::string& name : {std::string("item"), std::string(80, 'n')}) {
    const std::string header = "shop," + name;
    const std::string rows = fmt::format("A,pen\nB,\"see\n{0}\n\"\nC,ink\n{0}s\n", header);
    const std::string repeats = fmt::format("{0}{1}\n{0}\xEF\xBB\xBF{1}\r\n{0}\"shop\",\"{2}\"\n", rows, header, name);
    const std::string csv = header + "\n" + repeat(repeats, 20) + header;
    const Outcome outcome = as_text(GetParam(), csv);
    EXPECT_TRUE(same(outcome.text(), header + "\n" + repeat(rows, 60)));
    EXPECT_EQ(outcome.report.lines_skipped, 61U);

    Job counting(GetParam());
    counting.read(csv).aggregate({}, {{"n", "count(*)"}}).write(counting.output());
    EXPECT_EQ(counting.run().text(), "n\n240\n");
  }
}

TEST_P(CsvRows, AHeaderThatComesAgainAmongNumbersIsNoBadRow) {
  Job job(GetParam());
  job.read(repeat("shop,n\nA,1\nB,4\nC,2\n", 50))
      .aggregate({}, {{"rows", "count(*)"}, {"n", "sum(n)"}})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "rows,n\n150,350\n");
}

TEST_P(CsvRows, RowsOfNullsAreToldFromEmptyLinesOfASpreadsheet) {
  const std::string rows = "x,y\n,\r\n\"\",\n,\"\"\n";
  Job job(GetParam());
  job.read("a,b\n" + repeat(rows + ",\n", 30)).filter("a is null").write(job.output());
  EXPECT_EQ(job.run().text(), "a,b\n" + repeat(",\r\n,\"\"\n", 30));
  EXPECT_EQ(as_text(GetParam(), "a,b\n" + repeat(rows, 30)).text(), "a,b\n" + repeat(rows, 30));
  EXPECT_EQ(as_text(GetParam(), "a,b\r\n" + repeat("x,y\r\n,\r\n", 30)).text(), "a,b\n" + repeat("x,y\n", 30));
}

TEST_P(CsvRows, QuotesAreDataInTsvThatHasNoQuoting) {
  const std::string strays = "1\t\"Open\n2\tplain\n3\tdisc 7\"\n4\t\"Red\" sky\n";
  const std::string read = "1,\"\"\"Open\"\n2,plain\n3,\"disc 7\"\"\"\n4,\"\"\"Red\"\" sky\"\n";
  for (const std::size_t clean : {2, 9'000}) {
    EXPECT_TRUE(same(as_text(GetParam(), "id\ttitle\n" + repeat("0\tcalm\n", clean) + repeat(strays, 9)).text(),
                     "id,title\n" + repeat("0,calm\n", clean) + repeat(read, 9)));
  }
  const std::string quoted = "1\t\"two\nlines\"\n2\t\"a\tb\"\n3\t\"say \"\"hi\"\"\"\n";
  EXPECT_TRUE(same(as_text(GetParam(), "id\ttitle\n" + repeat("0\tcalm\n", 9'000) + quoted).text(),
                   "id,title\n" + repeat("0,calm\n", 9'000) + "1,\"two\nlines\"\n2,a\tb\n3,\"say \"\"hi\"\"\"\n"));
}

TEST_P(CsvRows, ATotalIsFoundPastTheSampleAndWrittenAsARow) {
  const std::string rows = "shop,n\n" + repeat("a shop with a rather long name,3\n", 10'000);
  // A file in another encoding is read as a stream.
  for (const ReadOptions& options : {ReadOptions{}, ReadOptions{.encoding = "iso-8859-1"}}) {
    const Outcome outcome = as_text(GetParam(), rows + "Total,30000\n\nNote: unaudited\n", options);
    EXPECT_TRUE(same(outcome.text(), rows));
    EXPECT_EQ(outcome.report.lines_skipped, 3U);
  }
  const std::string pinned = rows + "\"Total\",\"30000\"\n";
  EXPECT_TRUE(same(as_text(GetParam(), rows + "Total,30000\n", {.keep_total_row = true}).text(), pinned));
  EXPECT_TRUE(same(as_text(GetParam(), pinned).text(), pinned));
}

TEST_P(CsvRows, AFileThatHasChangedIsNotReadWithItsOldHeader) {
  for (const bool is_replaced : {false, true}) {
    Job job(GetParam());
    const std::filesystem::path path = job.input("in.csv", "a,b\n1,2\n");
    job.builder.read(path).write(job.output());
    const Graph graph = job.builder.build();
    const auto time = std::filesystem::last_write_time(path);
    if (is_replaced) std::filesystem::remove(path);
    std::ofstream(path) << "b,a\n1,2\n";
    std::filesystem::last_write_time(path, time);
    EXPECT_THAT([&] { run(graph, job.options); }, testing::ThrowsMessage<DataError>(testing::HasSubstr("has changed")));
    EXPECT_TRUE(job.outputs().empty());
  }
}

}  // namespace
}  // namespace graphynx::test
