// What is found from a file with no options, and that each option overrides its guess.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

using namespace std::string_literals;

CONFORMANCE_SUITE(CsvDetection);

struct Case {
  std::string csv;
  std::string read;
  std::uint64_t lines_skipped = 0;
  // Part of the note that owns up to a guess. Empty if there must be none.
  std::string note = {};
  ReadOptions options = {};
};

// As text, so that tables of one width share a compiled kernel.
void expect_read(const std::string& device, const std::vector<Case>& cases) {
  for (Case each : cases) {
    SCOPED_TRACE(testing::PrintToString(each.csv));
    Job job(device);
    each.options.all_text = true;
    job.read(each.csv, each.options).write(job.output());
    const Outcome outcome = job.run();
    EXPECT_EQ(outcome.text(), each.read);
    EXPECT_EQ(outcome.report.lines_skipped, each.lines_skipped);
    if (each.note.empty()) {
      EXPECT_THAT(outcome.report.notes, testing::IsEmpty());
    } else {
      EXPECT_THAT(outcome.report.notes, testing::Contains(testing::HasSubstr(each.note)));
    }
  }
}

const std::string table = "a,b,c\nx,1,2.5\ny,3,4\n";

TEST_P(CsvDetection, TheLinesOfALongCellAreNotTheTable) {
  for (const std::string line : {"x;1;2.5\n", "a, \"\"b\"\"\n"}) {
    for (const int count : {2'000, 50'000}) {
      const std::string cell = '"' + repeat(line, count) + '"';
      const std::string csv = fmt::format("a,b,c\n x,{0},{0}\ny ,{0},4\n", cell);
      Job job(GetParam());
      job.builder.read(job.input("in.csv", csv)).write(job.output());
      run(job.builder.build(), job.options);
      EXPECT_TRUE(same(job.outputs().at("out.csv"), csv));
    }
  }
}

TEST_P(CsvDetection, Dialects) {
  expect_read(GetParam(),
              {
                  {"sep=;\na;b;c\nx;1;2.5\ny;3;4\n", table, 1},
                  {"  a    b  c\n  x\t  1  2.5  \n  \"y\"  3  4\n", table},
                  {"a, b, c\nx, 1, 2.5\n\"y\" , 3, \"4\"\n", table},
                  {"a | b | c\nx | 1 | 2.5\ny | 3 | 4\n", table},
                  {"'a','b','c'\n'x',1,2.5\n'y',3,4\n", table},
                  {"a,b,c\r\nx,1,2.5\ry,3,4\r\r\n", table},
                  {"a,b,c\rx,1,2.5\r\"y\",3,4", table},
                  {"a,b,c\n\"x\\\"\",1,\"C:\\d\\\\\"\ny\\,z,3,4\n", "a,b,c\n\"x\"\"\",1,C:\\d\\\n\"y,z\",3,4\n"},
                  {"a,b,c\n\"C:\\\",1,2\n", "a,b,c\nC:\\,1,2\n"},
                  {"a,b,c\nit's,'tis,2\n'q',1,o'\n", "a,b,c\nit's,'tis,2\n'q',1,o'\n"},
                  {"id,tags\n1,x|y\n2,a|b\n", "id,tags\n1,x|y\n2,a|b\n"},
                  {"a;b\n1,5;2,5\n3,5;4,25\n", "a,b\n\"1,5\",\"2,5\"\n\"3,5\",\"4,25\"\n"},
                  {"full name\nAda King\nAlan Turing\n", "full name\nAda King\nAlan Turing\n"},
                  {"value\n1,5\n2,25\n", "value\n\"1,5\"\n\"2,25\"\n", 0, "decimal commas"},
                  {"a,b,c\n\"x,1,2\n", "a,b,c\n\"\"\"x\",1,2\n", 0, "", {.quote = '\0'}},
                  {"a, b\nx, y\n", "\"a\",\"b\"\nx, y\n", 0, "", {.trim = false}},
                  {"a b c\nx  2\n", "a,b,c\nx,,2\n", 0, "", {.delimiter = ' '}},
              });
}

TEST_P(CsvDetection, Encodings) {
  const std::string wanted = "ö,b\n€,1\n";
  expect_read(GetParam(), {
                              {"\xF6,b\n\x80,1\n", wanted, 0, "Windows-1252"},
                              {"\xFF\xFE\xF6\0,\0b\0\n\0\xAC\x20,\0"
                               "1\0\n\0"s,
                               wanted},
                              {"\0\xF6\0,\0b\0\n\x20\xAC\0,\0"
                               "1\0\n"s,
                               wanted},
                              {"\xFF\xFE"
                               "a\0,\0b\0\n\0\x3D\xD8\x00\xDE,\0"
                               "1\0"s,
                               "a,b\n😀,1\n"},
                              {"a,b\n\xC4\xE0,1\n", "a,b\nДа,1\n", 0, "", {.encoding = "windows-1251"}},
                          });
  Job cyrillic(GetParam());
  cyrillic.read("a\n" + repeat("\xCF\xF0\xE8\xE2\xE5\xF2\n", 3)).write(cyrillic.output());
  EXPECT_THAT([&] { cyrillic.builder.build(); }, testing::ThrowsMessage<DataError>(testing::HasSubstr("`encoding`")));
}

TEST_P(CsvDetection, AnAccentLongAfterTheSampleStillTellsTheEncoding) {
  const std::string start = "a,b\n" + repeat("plain text of some length,1\n", 12'000);
  Job job(GetParam());
  job.read(start + "caf\xE9,2\n", {.rejects = job.rejects()}).write(job.output());
  EXPECT_TRUE(same(job.run().text(), start + "café,2\n"));
}

TEST_P(CsvDetection, TitlesAndComments) {
  const std::string start = "start on line";
  expect_read(GetParam(),
              {
                  {"Sales, by region\n\n" + table, table, 2, start},
                  {"Table 1,,\nEngland,,\n,,\n" + table + ",,\n", table, 4, start},
                  {"Instrument,UV-1800\nOperator,Bob\nPoints,3\nDate,2024-01-01\n" + table, table, 4, start},
                  {"Instrument,UV-1800,\nPoints,3,\n" + table, table, 2, start},
                  {"Operator,Bob\nPoints,3\n\nnm,abs\n400,0.1\n407,0.2\n", "nm,abs\n400,0.1\n407,0.2\n", 3, start},
                  {"# by a \"tool, v2\n" + table + "# the end\n", table, 2, start},
                  {"# made by x\n# a b c\n7 1 2.5\n4 3 4\n", "a,b,c\n7,1,2.5\n4,3,4\n", 1, start},
                  {"##v4\n#a\tb\tc\nx\t1\t2\n", "#a,b,c\nx,1,2\n", 1, start},
                  {"Staff\nname,city\nBob,Oslo\nAl,Rome\n", "name,city\nBob,Oslo\nAl,Rome\n", 1, start},
                  {"id,colour\n#1,#fff\n#2,#000\n", "id,colour\n#1,#fff\n#2,#000\n"},
                  {"%,\"\na,b,c\nx,1,2.5\n%z,0,0\ny,3,4\n", table, 2, "", {.comment = '%', .skip = 1}},
                  {"p,q,r\ns,5,6\n" + table, table, 2, "", {.skip = 2}},
              });
}

TEST_P(CsvDetection, Headers) {
  const std::string none = "column0,column1,column2\n";
  const auto kept = [](const std::string& csv) { return Case{csv, csv}; };
  expect_read(GetParam(),
              {
                  {"x,1,2.5\ny,3,4\n", none + "x,1,2.5\ny,3,4\n", 0, "no header"},
                  {"1,2,3\n4,5,6\n", none + "1,2,3\n4,5,6\n", 0, "no header"},
                  {"t,T,wind\nUTC,degC,m/s\n10:00,1.5,3\n11:00,1.6,4\n",
                   "t UTC,T degC,wind m/s\n10:00,1.5,3\n11:00,1.6,4\n", 0, "2 rows"},
                  {",Male,\narea,n,pct\nx,1,2.5\ny,3,4\n", "area,Male n,Male pct\nx,1,2.5\ny,3,4\n", 0, "2 rows"},
                  {"name,weight\n,(kg)\nx,1\ny,3\n", "name,weight (kg)\nx,1\ny,3\n", 0, "2 rows"},
                  {"\"a\",\"b\"\n\"1\",2,3\n\"2\",4,9\n", "column0,a,b\n1,2,3\n2,4,9\n"},
                  {",a,a\n0,1,2\n1,3,4\n", "column0,a,a_1\n0,1,2\n1,3,4\n"},
                  {"a,b,c\n,-,-\nx,1,2.5\ny,3,4\n", table, 0, "2 rows"},
                  {"a|b|c\n---+---+---\nx|1|2.5\ny|3|4\n", table, 0, "2 rows"},
                  {table + "Total,4,6.5\n", table, 1, "taken to end"},
                  kept("country,2019,2020\nFrance,5.1,3.2\nSpain,7,1\n"),
                  kept("name,qty\nada,many\nbob,4\ncy,5\n"),
                  kept("name,qty,w\nada,12 pcs,n.a.\nbob,4,1\ncy,5,2\n"),
                  kept("name,city,pet\nada,Oslo,cat\nbob,Oslo,cat\n"),
                  {"0,1,2\n5.5,3.5,9.5\n7.5,1.5,2.25\n3.5,3.5,1.5\n", "0,1,2\n5.5,3.5,9.5\n7.5,1.5,2.25\n3.5,3.5,1.5\n",
                   0, "`header: false`"},
                  {"1,2,3\n4,5,6\n", "\"1\",\"2\",\"3\"\n4,5,6\n", 0, "", {.header = 1}},
                  {table, none + table, 0, "", {.header = 0}},
                  {table, "a x,b 1,c 2.5\ny,3,4\n", 0, "", {.header = 2}},
                  {"x,1,2.5\ny,3,4\n", table, 0, "", {.header = 0, .names = {"a", "b", "c"}}},
              });
}

const std::string areas = "Leeds,51,17,93\nYork,72,88,14\nBath,33,12,45\nHull,91,27,66\nEly,48,95,23\nBury,64,31,38\n";
const std::string points = "400,0.5\n401,0.2\n402,0.9\n403,0.1\n404,0.7\n405,0.3\n406,0.8\n407,0.4\n";

TEST_P(CsvDetection, AFirstRowThatIsOddIsStillARow) {
  std::vector<Case> cases;
  for (const char* row : {"Scilly,x,x,x\n", "England,100,200,300\n", "Scilly,[x],[c],[z]\n",
                          "Scilly,Closed,No data,No data\n", "Scilly,BLQ,LOD,NT\n", "Acme,2000,1987,2020\n"}) {
    cases.push_back({"Area,A,B,C\n" + (row + areas), "Area,A,B,C\n" + (row + areas)});
    cases.push_back({"Area,A,B,C\n\n" + (row + areas), "Area,A,B,C\n" + (row + areas), 1});
  }
  for (const char* csv :
       {"Supplier,Date,Amount\nAcme,01/02/2020,2000\nBolt,03/02/2020,650\nCog,04/02/2020,17000\nDyn,05/02/2020,990\n",
        "Day,Visits\n2020-01-01,1987\n2020-01-02,650\n2020-01-03,12\n",
        "Date\n1 March 2020\n12 April 2020\n3 May 2020\n", "Product name\nWidget 1\nWidget 2\nGadget 7\n",
        "Phone\n01632 960001\n01632 960002\n", "# of units,city\nten,Leeds\nsix,York\n", "x,y\nabc,2\n1,2\n3,4\n5,6\n"})
    cases.push_back({csv, csv});
  expect_read(GetParam(), cases);
}

TEST_P(CsvDetection, TablesOfStatistics) {
  const std::string start = "start on line";
  const std::string plain = "Area,A,B,C\n" + areas;
  const std::string meetings = "Minister,Org,Purpose\nSmith,Acme,Intro\nJones,Bolt,Trade\nLee,Cog,Tax\nKay,Dyn,Jobs\n";
  expect_read(GetParam(),
              {
                  {"Table 1\n\nArea,2018/19,0-15,65+\n" + areas, "Area,2018/19,0-15,65+\n" + areas, 2, start},
                  {",Males,,Females\nArea,2011,2021,2011\n" + areas,
                   "Area,Males 2011,Males 2021,Females 2011\n" + areas, 0, "2 rows"},
                  {",,Spend over 25k,\n" + plain, plain, 1, start},
                  {"Table 3,,,\nEngland,,,Thousands\n" + plain, plain, 2, start},
                  {"Area,A,B,C\n,£000,000s,%\n" + areas, "Area,A £000,B 000s,C %\n" + areas, 0, "2 rows"},
                  {",Title:,A&E,\n,Period:,March,\n,Name,A,B\n,x,1,7\n,y,5,2\n,z,3,3\n",
                   "column0,Name,A,B\n,x,1,7\n,y,5,2\n,z,3,3\n", 2, start},
                  {"Report:,Meetings,\nQuarter:,Q1,\n" + meetings, meetings, 2, start},
                  {"Meetings, April to June\n" + meetings, meetings, 1, start},
                  {"freq,unit,geo\t2019 \n" + repeat("A,PC,AT\t4.1\n", 9),
                   "\"freq,unit,geo\",2019\n" + repeat("\"A,PC,AT\",4.1\n", 9)},
              });
}

TEST_P(CsvDetection, ExportsOfInstruments) {
  const std::string start = "start on line";
  std::string spaced = points;
  std::ranges::replace(spaced, ',', ' ');
  const std::string readings = "Ann,3,1,4,1,5\nBo,9,2,6,5,3\nCy,5,8,9,7,9\nDi,3,2,3,8,4\n";
  const std::string wells = "Well,OD\nA1,0.1\nA2,0.4\nA3,0.2\nA4,0.7\nA5,0.3\nA6,0.9\n";
  expect_read(
      GetParam(),
      {
          {"Instrument,UV-1800\nOperator,Bob\nSlit,1.0\nx,y\n" + points, "x,y\n" + points, 3, start},
          {"Instrument,Spark\nGain,7\n\n" + wells, wells, 3, start},
          {"Sample: A1\nOperator: Bob\nx y\n" + spaced, "x,y\n" + points, 2, start},
          {"# Spectrum\n# x y\n" + spaced + "# end\n", "x,y\n" + points, 2, start},
          {"TITLE,s1\nXUNITS,NM\nNPOINTS,8\nXYDATA\n" + points, "column0,column1\n" + points, 4, start},
          {"Title\n\nTime,450,620\n0,0.5,0.7\n1,0.2,0.1\n2,0.9,0.3\n",
           "Time,450,620\n0,0.5,0.7\n1,0.2,0.1\n2,0.9,0.3\n", 2, start},
          {"Time,Load\n\n(s),(N)\n" + points, "Time (s),Load (N)\n" + points, 0, "3 rows"},
          {"Time (s)  Load (N)\n--------  --------\n" + spaced, "Time (s),Load (N)\n" + points, 0, "2 rows"},
          {"/* Taken at noon\nby hand\nin the yard */\nx y\n" + spaced, "x,y\n" + points, 3, start},
          {"       x    y\nfirst  1  2.5\nnext   3    4\nlast   5    6\n",
           "column0,x,y\nfirst,1,2.5\nnext,3,4\nlast,5,6\n"},
          {"Name,a,b,c,d,e\nKey,va,vb,vc,vd,ve\n" + readings, "Name Key,a va,b vb,c vc,d vd,e ve\n" + readings, 0,
           "2 rows"},
          {"Name,a,b,c,d,e\nKim,off,off,low,off,low\n" + readings,
           "Name,a,b,c,d,e\nKim,off,off,low,off,low\n" + readings},
          {repeat("Gain of channel: 76\n", 300) + "x\ty\n1\t2.5\n3\t4\n5\t6\n", "x,y\n1,2.5\n3,4\n5,6\n", 300, start},
      });
}

TEST_P(CsvDetection, TrailingDelimitersAndShortRows) {
  expect_read(GetParam(), {
                              {"a,b,c\nx,1,2.5,\ny,3,4,\n", table},
                              {"a,b,c,\nx,1,2.5\ny,3,4\n", table},
                              {"a,b,c,,\r\nx,1,2.5,,\r\n,,,,\r\ny,3,4,\"\",\r\n", table, 1},
                              {"a,b,\nx,1,\n", "a,b,column2\nx,1,\n", 0, "", {.trailing_delimiter = false}},
                              {"a,b,c\nx,1,2.5\ny,3,4,,,\n", table, 0, "", {.trailing_delimiter = true}},
                              {table + ",,\n\n", table + ",,\r\n", 1, "", {.keep_empty_rows = true}},
                              {"a,b,c\nx\ny,3\n", "a,b,c\nx,,\ny,3,\n", 0, "", {.pad_short_rows = true}},
                          });
}

TEST_P(CsvDetection, WhatDoesNotFitIsABadRowWhoseMessageNamesTheRemedy) {
  const std::string trailing = "a,b,c,\n" + repeat("x,1,2.5,\n", 5'000);
  const std::vector<std::pair<std::string, Names>> cases = {
      {"a,b,c\nx,1\ny,3\n", {":2:", "short_rows: pad"}},
      {table + "Source: a survey\n", {":4:", "1 field"}},
      {table + "z,5,6,\n", {":4:", "trailing_delimiter: true"}},
      {trailing + "x1,2.5,\n", {":5002:", "3 fields"}},
      {trailing + "x,1,2.5,late\n", {":5002:", "trailing_delimiter: false"}},
      {"name\nKing, Ada\nTuring, Alan\n", {":2:", "put quotes"}},
      {"id,n\n#1,5\n#2,6\n#3\n", {":4:", "1 field"}},
      {"a,b,c\nx,1,2\rbad\r\ny,3,4\n", {":3:", "1 field"}},
  };
  for (const auto& [csv, phrases] : cases) {
    Job job(GetParam());
    job.read(csv).write(job.output());
    const Outcome outcome = job.fail();
    EXPECT_TRUE(mentions(outcome.error + outcome.hint, phrases));
  }
}

TEST_P(CsvDetection, OptionsThatCannotBeAreRefused) {
  const auto attempt = [](const ReadOptions& options) {
    return [=] {
      Job job(GetParam());
      job.read(table, options).write(job.output());
      job.builder.build();
    };
  };
  EXPECT_TRUE(refused(attempt({.encoding = "klingon"}), {"klingon"}));
  EXPECT_TRUE(refused(attempt({.delimiter = ';', .quote = ';'}), {"cannot be a delimiter"}));
  EXPECT_TRUE(refused(attempt({.comment = '\n'}), {"comment"}));
  EXPECT_TRUE(refused(attempt({.names = {"a"}}), {"1 names", "3 columns"}));
  EXPECT_TRUE(refused(attempt({.decimal = {{"d", ','}}}), {"`decimal`", "\"d\""}));
  EXPECT_THROW(attempt({.skip = 3})(), DataError);
}

TEST_P(CsvDetection, NamesMatchRegardlessOfCaseWhereThatIsUnambiguous) {
  Job job(GetParam());
  job.read("ID,Größe,x,X\n1,2,3,4\n", {.types = {{"id", DType::i64}}})
      .join(job.read("Id,n\n1,5\n").as("side"), {.key = {"id"}})
      .derive({{"grösse", "GRÖSSE * 2"}, {"N", "7"}, {"y", "x - X"}})
      .select({"* exclude (id)"})
      .write(job.output());
  EXPECT_EQ(job.run({{"side"}}).text(), "Größe,x,X,n,grösse,N,y\n2,3,4,5,4,7,-1\n");

  Job replacing(GetParam());
  replacing.read("Name,aB,Ab\nAda,1,2\n").derive("name", "upper(name)").write(replacing.output()).as("main");
  EXPECT_EQ(replacing.run().text(), "Name,aB,Ab\nADA,1,2\n");
  replacing.builder.from("main").select({"ab"}).write(replacing.output("other.csv"));
  EXPECT_TRUE(refused([&] { replacing.builder.build(); }, {"no column \"ab\""}));
}

}  // namespace
}  // namespace graphynx::test
