// Compression, several files, and dialects.

#include <fmt/format.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(CsvFiles);

const std::string header = "id,note,x\n";

ReadOptions with_declared_types(const Job& job) {
  return {.types = {{"id", DType::i64}, {"note", DType::text}, {"x", DType::f64}}, .rejects = job.rejects()};
}

TEST_P(CsvFiles, WhatIsWrittenCompressedReadsBack) {
  std::string csv = header;
  for (int i = 0; i < 4'000; ++i) csv += fmt::format("{},\"row\n{}\",{}.25\n", i, i * 7, i % 100);
  for (const auto& [name, magic] : NamedList{{"rows.csv.gz", "\x1F\x8B"}, {"rows.csv.zst", "\x28\xB5\x2F\xFD"}}) {
    SCOPED_TRACE(name);
    Job writer(GetParam());
    writer.read(csv, with_declared_types(writer)).write(writer.output(name));
    // Compressed bytes may depend on the batches, so this runs one way only.
    writer.options.batch_bytes = 20'000;
    run(writer.builder.build(), writer.options);
    const std::string packed = writer.outputs().at(name);
    EXPECT_TRUE(packed.starts_with(magic));
    EXPECT_LT(packed.size(), csv.size() / 2);

    Job reader(GetParam());
    reader.builder.read(reader.input(name, packed), with_declared_types(reader)).write(reader.output());
    const Outcome outcome = reader.run();
    EXPECT_TRUE(same(outcome.text(), csv));
    EXPECT_EQ(outcome.report.bytes_read, csv.size());

    Job cut_short(GetParam());
    cut_short.builder.read(cut_short.input(name, packed.substr(0, packed.size() - 100)), with_declared_types(cut_short))
        .write(cut_short.output());
    EXPECT_THROW(run(cut_short.builder.build(), cut_short.options), DataError);
    EXPECT_FALSE(cut_short.outputs().contains("out.csv"));
  }
}

TEST_P(CsvFiles, SeveralFilesAreReadInOrderAndKeepTheirOwnLines) {
  Job job(GetParam());
  const std::string filler = repeat("0,filler,0.0\n", 50);
  const auto first = job.input("part1.csv", header + filler + "1,\"open,1\n1,no line end,1.0");
  job.input("part2.csv", header);
  const auto last = job.input("part3.csv", "\xEF\xBB\xBFid,note,x\r\nbad,a,3\r\n3,closes\",3.0\r\n");
  job.builder.read(first.parent_path() / "part*.csv", with_declared_types(job)).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), header + filler + "1,no line end,1.0\n3,\"closes\"\"\",3.0\n"));
  const Names columns = {"file", "line", "offset", "raw"};
  EXPECT_TRUE(
      same(outcome.rejects(columns), {columns, {{first, "52", "660", "1,\"open,1"}, {last, "2", "14", "bad,a,3"}}}));
}

TEST_P(CsvFiles, TheDialectIsFoundFromTheFirstLines) {
  const NamedList dialects = {{";", "\n"}, {"\t", "\r\n"}, {"|", "\n"}, {",", "\r"}};
  for (const auto& [delimiter, line_end] : dialects) {
    SCOPED_TRACE(testing::PrintToString(delimiter + line_end));
    Job job(GetParam());
    const std::string rows = fmt::format("1{0}\"a,b\"{0}1.5{1}2{0}plain{0}{1}", delimiter, line_end);
    job.read(fmt::format("id{0}note{0}x{1}", delimiter, line_end) + repeat(rows, 50), with_declared_types(job))
        .write(job.output());
    const Outcome outcome = job.run();
    EXPECT_TRUE(same(outcome.text(), header + repeat("1,\"a,b\",1.5\n2,plain,\n", 50)));
    EXPECT_EQ(outcome.report.rows_on_slow_path, 0U);
  }
}

TEST_P(CsvFiles, TextThatIsNotUtf8IsABadRow) {
  const Names good = {"é", "日本語", "\xF0\x9F\x98\x80", "\xED\x9F\xBF", "\xF4\x8F\xBF\xBF"};
  const Names bad = {"caf\xE9", "\x80", "\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE6\x97"};
  std::string csv = header;
  std::string kept = header;
  Sheet rejects{{"line", "column"}};
  for (int i = 0; i < 140; ++i) {
    const std::string start = "1," + std::string(i % 37, 'a');
    kept += start + good[i % good.size()] + ",1.0\n";
    csv += start + good[i % good.size()] + ",1.0\n" + start + bad[i % bad.size()] + ",1.0\n";
    rejects.rows.push_back({spell(2 * i + 3), "note"});
  }
  Job job(GetParam());
  job.read(csv, with_declared_types(job)).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), kept));
  EXPECT_TRUE(same(outcome.rejects(rejects.names), rejects));
  EXPECT_LE(outcome.report.rows_on_slow_path, rejects.rows.size());
}

TEST_P(CsvFiles, CustomNullsReplaceTheDefaultsInEveryColumn) {
  Job job(GetParam());
  ReadOptions options = with_declared_types(job);
  options.nulls = {"-999", "not available"};
  job.read(header + "-999,-999,-999\n-9990,NA,not available\n1,not available,-999.0\n2,a,NA\n,,-999\n", options)
      .write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), header + ",,\r\n-9990,NA,\n1,,-999.0\n,,\r\n");
  EXPECT_EQ(outcome.rejects({"line", "column"}).csv(), "line,column\n5,x\n");
}

TEST_P(CsvFiles, OutputTakesADelimiterAndMayLackAHeader) {
  Job job(GetParam());
  job.read(header + "1,\"a,b\",1\n2,a;b,\n3,\"\",3\n", with_declared_types(job))
      .write(job.output(), {.delimiter = ';', .header = false});
  EXPECT_EQ(job.run().text(), "1;a,b;1.0\n2;\"a;b\";\n3;\"\";3.0\n");
}

TEST_P(CsvFiles, AGlobGoesToAnyDepthBelowAFolderWithBracketsInItsName) {
  Job job(GetParam());
  const std::filesystem::path folder = job.input("d[1]/a.csv", "n\n1\n").parent_path();
  job.input("d[1]/sub/deep/b.csv", "n\n2\n");
  job.input("d[1]/sub/notes.txt", "n\n3\n");
  job.builder.read(folder / "**" / "*.csv").write(job.output());
  EXPECT_EQ(job.run().text(), "n\n1\n2\n");
}

TEST_P(CsvFiles, AnItemThatIsAColumnsNameIsThatColumn) {
  Job job(GetParam());
  job.read("Order ID,2024,null\n1,5,a\n2,6,b\n")
      .select({"null", "2024", "Order ID"})
      .sort({"Order ID desc"})
      .write(job.output());
  EXPECT_EQ(job.run().text(), "null,2024,Order ID\nb,6,2\na,5,1\n");
}

}  // namespace
}  // namespace graphynx::test
