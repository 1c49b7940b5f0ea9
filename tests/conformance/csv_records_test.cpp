// Where records and fields begin and end, against the reference reader.

#include <fmt/format.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/random.hpp"
#include "support/reference_csv.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(CsvRecords);

// Nearly all cases share these columns, and so one compiled kernel.
const std::string first_line = "id,note,x\n";
const ReadOptions plain_records{.types = {{"id", DType::i64}, {"note", DType::text}, {"x", DType::f64}},
                                .delimiter = ',',
                                .trim = false,
                                .skip = 0,
                                .header = 1,
                                .trailing_delimiter = false,
                                .decimal = {{"x", '.'}}};

Outcome read_like_the_reference(const std::string& device, const std::string& csv,
                                ReadOptions options = plain_records) {
  Job job(device);
  options.rejects = job.rejects();
  job.read(csv, options).write(job.output()).as("main");
  Outcome outcome = job.run();

  const Reading expected = read_csv(csv, options, true);
  EXPECT_TRUE(same(outcome.text(), expected.table));
  EXPECT_TRUE(same(outcome.rejects(expected.rejects.names), expected.rejects));
  EXPECT_EQ(outcome.report.rows_read, expected.table.rows.size() + expected.rejects.rows.size());
  EXPECT_EQ(outcome.report.lines_skipped, expected.blank_lines);
  return outcome;
}

// Copies of `rows` with filler of varying length in between, so that batch edges fall at every place in them.
std::string across_batch_edges(const std::string& rows, int copies) {
  std::string csv = first_line;
  for (int i = 0; i < copies; ++i) csv += rows + fmt::format("{},{},0.5\n", i, std::string(i % 67, 'f'));
  return csv;
}

TEST_P(CsvRecords, QuotesMeanTheSameAtEveryBatchEdge) {
  struct Case {
    std::string name;
    std::string rows;
    std::size_t good;
    std::size_t bad;
    std::size_t odd;
  };
  const Case cases[] = {
      {"inch marks", "1,pipe 3\" wide,1.5\n2,plain,2\n3,a 5\" by 7\" frame,3\n4,\"bolt, hex\",4\n5,disk 12\",5\n", 5, 0,
       3},
      {"an unclosed quote", "1,\"never closed,1\n2,plain,2\n3,\"closed, well\",3\n", 2, 1, 1},
      {"text after a closing quote", "1,\"so\" and so,1\n2,plain,2\n", 1, 1, 1},
      {"records inside quotes", "1,\"see\n8,inner,8.5\n9,\"\"inner\"\",9.5\nend\",1\n2,plain,2\n", 2, 0, 0},
      {"doubled quotes", "1,\"\"\"\",1\n2,\"a \"\"b\"\"\",2\n3,\"\",3\n4,\"\"\",\"\"\",4\n", 4, 0, 0},
      {"line ends inside quotes", "1,\"a\r\nb\",1\r\n2,\"\n\n\",\"2\"\r\n", 2, 0, 0},
  };
  constexpr std::size_t copies = 200;
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    const Report report = read_like_the_reference(GetParam(), across_batch_edges(each.rows, copies)).report;
    EXPECT_EQ(report.rows_written, copies * (each.good + 1));
    EXPECT_EQ(report.rows_rejected, copies * each.bad);
    EXPECT_LE(report.rows_on_slow_path, copies * each.odd);
  }
}

TEST_P(CsvRecords, LineEndsAndFileEdges) {
  const std::string both = "1,a,1.5\n2,b,2.5\n";
  const struct {
    std::string csv;
    std::string rows;
  } cases[] = {
      {"id,note,x\r\n1,a,1.5\r\n2,\"b\",\"2.5\"\r\n", both},
      {"id,note,x\r\n1,a,1.5\n2,b,2.5\r\n", both},
      {"\xEF\xBB\xBFid,note,x\n1,a,1.5\n2,b,2.5\n", both},
      {"\xEF\xBB\xBF\"id\",note,x\n1,a,1.5\nbad\n2,b,2.5\n", both},
      {"\n\nid,note,x\n\n1,a,1.5\n\r\n \t\n2,b,2.5\n\n\n", both},
      {first_line + "1,a,1.5\n" + std::string(500, '\n') + "2,b,2.5\n", both},
      {first_line + "1,a,1.5\n2,b,2.5", both},
      {first_line + "1,a,1.5\n2,b,\"2.5\"", both},
      {first_line + both + "3,c,\"3.5", both},
      {first_line + both + "3,c", both},
      {first_line + "1,a,", "1,a,\n"},
      {first_line + ",,\n, ,\r\n,,,,\n", ", ,\n"},
      {first_line + "1,a,1.5\r2,b,2.5\r\r\n", both},
      {first_line, ""},
      {"id,note,x", ""},
  };
  for (const auto& [csv, rows] : cases) {
    SCOPED_TRACE(testing::PrintToString(csv));
    EXPECT_EQ(read_like_the_reference(GetParam(), csv).text(), first_line + rows);
  }
}

TEST_P(CsvRecords, AnEmptyLineOfAOneColumnFileIsANull) {
  const std::string csv = "word\n" + repeat("a\n\n\"\"\n\"b,c\"\n", 100);
  EXPECT_TRUE(same(read_like_the_reference(GetParam(), csv, {.all_text = true}).text(), csv));
}

TEST_P(CsvRecords, ACellMayBeLargerThanABatch) {
  const std::string csv = first_line + "1," + std::string(70'000, 'p') + ",1.0\n2,small,2.0\n3,\"" +
                          repeat("4,\"\"inner\"\",4\n", 5'000) + "\",3.0\n5,small,5.0\n";
  EXPECT_TRUE(same(read_like_the_reference(GetParam(), csv).text(), csv));
}

TEST_P(CsvRecords, LongCellsMayStraddleTheSlicesThatABatchIsReadIn) {
  std::string csv = first_line;
  for (const int size : {20'000, 70'000, 3, 45'000})
    csv += "1," + std::string(size * 14, 'p') + ",1.0\n3,\"" + repeat("4,\"\"inner\"\",4\n", size) + "\",3.0\n";
  Job job(GetParam());
  job.read(csv).write(job.output());
  EXPECT_TRUE(same(job.run().text(), csv));
}

TEST_P(CsvRecords, AQuoteMustCloseWithinTheRecordSizeLimit) {
  const std::string rows = "1,\"opens,1\n" + repeat("2,plain,2\n", 40) + "3,closes\",3\n";
  const std::string csv = across_batch_edges(rows, 20);
  EXPECT_EQ(read_like_the_reference(GetParam(), csv).report.rows_written, 20 * 2U);

  ReadOptions limited = plain_records;
  limited.max_record_bytes = 256;
  const Report report = read_like_the_reference(GetParam(), csv, limited).report;
  EXPECT_EQ(report.rows_written, 20 * 42U);
  EXPECT_EQ(report.rows_rejected, 20U);
}

TEST_P(CsvRecords, ALineBeyondTheRecordSizeLimitStopsTheRun) {
  Job job(GetParam());
  ReadOptions limited = plain_records;
  limited.max_record_bytes = 256;
  // Far enough in that building the graph does not see it.
  job.read(first_line + repeat("1,plain,1\n", 30'000) + "2," + std::string(300, 'p') + ",2\n3,plain,3\n", limited)
      .write(job.output());
  const Outcome outcome = job.fail();
  EXPECT_TRUE(mentions(outcome.error, {"in1.csv:30002", "256"}));
  EXPECT_TRUE(mentions(outcome.hint, {"max_record_bytes"}));
}

TEST_P(CsvRecords, RejectsSayWhereAndWhyAndAreSafeInASpreadsheet) {
  const std::string csv = first_line + "1,\"two\nlines\",1\n=1+2,a,1\n@a,b\n+x,c,1,1\n-3,\"d\ne\",oops\r\n";
  const Outcome outcome = read_like_the_reference(GetParam(), csv);
  const Sheet rejects = outcome.sheet("rejects.csv");
  EXPECT_EQ(rejects.names, (Names{"file", "line", "offset", "step", "column", "reason", "raw"}));
  EXPECT_TRUE(same(outcome.rejects({"line", "offset", "step", "column", "raw"}),
                   {{"line", "offset", "step", "column", "raw"},
                    {{"4", "26", "main.1", "id", "'=1+2,a,1"},
                     {"5", "35", "main.1", "x", "'@a,b"},
                     {"6", "40", "main.1", null, "'+x,c,1,1"},
                     {"7", "49", "main.1", "x", "'-3,\"d\ne\",oops"}}}));
  const Row& last = rejects.rows.at(3);
  EXPECT_TRUE(last[0].value().ends_with("in1.csv"));
  EXPECT_TRUE(mentions(last[5].value(), {"f64", "oops"}));
}

TEST_P(CsvRecords, RandomDirtTakesTheSlowPathAlone) {
  const Names notes = {"", "plain", "NA", "\"\"", "\"a, b\"", "\"a\nb\"", "\"say \"\"hi\"\"\"", "größe", " padded "};
  const Names dirt = {
      "7,short",       "7,long,1,1", "7x,a,1",     "7,a,1.2.3",    "7,\"open,1", "7,2\" nail,1",
      "7,size 9\",1",  "7,\"a\"b,1", "=cmd(),a,1", "-,a,1",        " 7 ,a, 1 ",  "NA,a,null",
      "7,a,\"1\"\"\"", "\"",         "7,a\rb,1",   "7,\"a\nb\",x", "7,a,1e",     "9223372036854775808,a,1"};
  for (const int rarity : {2, 10, 200}) {
    SCOPED_TRACE(fmt::format("one row in {} is dirty", rarity));
    Random random(rarity);
    std::string csv = first_line;
    std::size_t dirtied = 0;
    for (int i = 0; i < 2'000; ++i) {
      const bool is_dirty = random.one_in(rarity);
      dirtied += is_dirty ? 1 : 0;
      const std::string note = random.pick(notes);
      csv += is_dirty ? random.pick(dirt) : fmt::format("{},{},{}", i - 99, note, random.real());
      csv += random.pick(Names{"\n", "\n", "\n", "\n", "\r\n", "\n\n"});
    }
    const Report report = read_like_the_reference(GetParam(), csv).report;
    EXPECT_GT(report.rows_rejected, 0U);
    EXPECT_LE(report.rows_on_slow_path, dirtied);
  }
}

TEST_P(CsvRecords, AnyMixOfQuotesDelimitersAndLineEnds) {
  const Names pieces = {"1",    "1",   "a",   " ",  ",",  ",",    ",",  "\"",
                        "\"\"", ",\"", "\",", "\n", "\n", "\r\n", "\r", "\n1,a,1\n"};
  for (const int seed : {1, 2, 3, 4}) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    std::string csv = first_line;
    while (csv.size() < 10'000) csv += random.pick(pieces);
    read_like_the_reference(GetParam(), csv);
  }
}

}  // namespace
}  // namespace graphynx::test
