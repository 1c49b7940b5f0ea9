// Files that are read as one table, and tables that are written as many files.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

CONFORMANCE_SUITE(ManyFiles);

TEST_P(ManyFiles, EachHasItsOwnDialectAndOrderOfColumns) {
  Job job(GetParam());
  const auto first = job.input("p1.csv", "id,name,x\n1,a,2\n");
  job.input("p2.csv", "Export\r\n\r\nX;Name;ID;\r\n2.5;\"b;c\";2;\r\n");
  job.input("p3.csv", "name\tx\tid\ncaf\xE9\t\tk3\n");
  job.builder.read(first.parent_path() / "p?.csv").write(job.output());
  EXPECT_EQ(job.run().text(), "id,name,x\n1,a,2.0\n2,b;c,2.5\nk3,café,\n");
}

TEST_P(ManyFiles, ColumnsThatDifferFollowThePolicy) {
  const auto read_with = [](ColumnPolicy policy) {
    Job job(GetParam());
    job.builder
        .read_all({job.input("a.csv", "id,old\n1,x\n"), job.input("b.csv", "new,id\n2.5,2\n")}, {.columns = policy})
        .write(job.output());
    return job.run().text();
  };
  EXPECT_EQ(read_with(ColumnPolicy::all), "id,old,new\n1,x,\n2,,2.5\n");
  EXPECT_EQ(read_with(ColumnPolicy::common), "id\n1\n2\n");
  EXPECT_THAT(
      [&] { read_with(ColumnPolicy::same); },
      ThrowsMessage<DataError>(testing::AllOf(HasSubstr("b.csv has a column \"new\""), HasSubstr("columns: all"))));
}

std::filesystem::path sales(Job& job) {
  job.input("sales/_SUCCESS", "");
  job.input("sales/year=2023/city=S%C3%A3o%2FPaulo/a.csv", "n\n1\n2\n");
  job.input("sales/year=2024/city=__HIVE_DEFAULT_PARTITION__/a.csv", "n\n3\n");
  return job.input("sales/year=2024/city=Oslo/a.csv", "n\n4\n").parent_path().parent_path().parent_path();
}

TEST_P(ManyFiles, FoldersAreColumns) {
  Job job(GetParam());
  const std::filesystem::path folder = sales(job);
  job.builder.read(folder).derive("year", "year + 1").write(job.output());
  job.builder.read(folder / "year=2023" / "*" / "*.csv").write(job.output("below.csv"));
  job.builder.read(folder / "year=2024" / "city=Oslo" / "a.csv", {.folder_columns = true}).write(job.output("all.csv"));
  job.builder.read(folder, {.types = {{"city", DType::i32}}, .rejects = job.rejects()}).write(job.output("typed.csv"));
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "n,year,city\n1,2024,São/Paulo\n2,2024,São/Paulo\n4,2025,Oslo\n3,2025,\n");
  EXPECT_EQ(outcome.text("below.csv"), "n,city\n1,São/Paulo\n2,São/Paulo\n");
  EXPECT_EQ(outcome.text("all.csv"), "n,year,city\n4,2024,Oslo\n");
  EXPECT_EQ(outcome.text("typed.csv"), "n,year,city\n3,2024,\n");
  EXPECT_EQ(outcome.report.rows_rejected, 3U);
}

TEST_P(ManyFiles, AFilterOnFoldersLeavesFilesUnread) {
  const std::vector<std::tuple<std::string, std::string, unsigned>> cases = {
      {"year = 2024 and n > 0", "n\n4\n3\n", 2},
      {"city is null", "n\n3\n", 1},
      {"year = 2024 or n = 1", "n\n1\n4\n3\n", 4},
      {"year > 2050", "n\n", 2}};
  for (const auto& [condition, rows, rows_read] : cases) {
    Job job(GetParam());
    job.builder.read(sales(job)).filter(condition).select({"n"}).write(job.output());
    for (const bool optimize : {true, false}) {
      job.options.optimize = optimize;
      EXPECT_EQ(run(job.builder.build(), job.options).rows_read, optimize ? rows_read : 4) << condition;
      EXPECT_EQ(job.outputs().at("out.csv"), rows);
    }
  }
}

TEST_P(ManyFiles, PartitionsReadBackAsTheyWereWritten) {
  // More partitions than are kept open, and names that could lead out of the folder.
  const Names keys = {"", "\"\"", "..", "a/../../b", "50%41", "x=y", "__HIVE_DEFAULT_PARTITION__"};
  std::string csv = "n,key,part\n";
  for (int n = 0; n < 3'000; ++n) csv += fmt::format("{},{},{}\n", n, keys[n % keys.size()], n % 20);
  Job job(GetParam());
  job.read(csv).write(job.output("set/rows.csv.gz"), {.partition_by = {"KEY", "part"}});
  job.options.batch_bytes = 3'000;
  const Report report = run(job.builder.build(), job.options);
  EXPECT_EQ(report.outputs.size(), 140U);
  EXPECT_EQ(report.rows_written, 3'000U);

  Job back(GetParam());
  back.varies_batch_size = false;
  back.builder.read(job.output("set")).sort({"n"}).write(back.output());
  EXPECT_TRUE(same(back.run().text(), csv));

  back.builder.read(job.output("set")).write(job.output("set/rows.csv.gz"), {.partition_by = {"key", "part"}});
  EXPECT_TRUE(refused([&] { run(back.builder.build()); }, {"is also read"}));
}

TEST_P(ManyFiles, TextThatLooksLikeAFormulaStaysTextInASpreadsheet) {
  Job job(GetParam());
  job.read("=name,n\n=1+1,-5\n @cmd,1\nplain,2\n,3\n").write(job.output(), {.spreadsheet = true});
  EXPECT_EQ(job.run().text(), "\uFEFF'=name,n\n'=1+1,-5\n' @cmd,1\nplain,2\n,3\n");
}

}  // namespace
}  // namespace graphynx::test
