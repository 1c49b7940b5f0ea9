// What the cells of declared columns mean.

#include <fmt/format.h>

#include <bit>
#include <chrono>
#include <cmath>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/random.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(CsvCells);

struct Spellings {
  DType type;
  // A cell, and how it is written back.
  NamedList good;
  Names bad;
};

Spellings integers(const DType& type, const std::string& below, const std::string& lowest, const std::string& highest,
                   const std::string& above) {
  return {type,
          {{lowest, lowest}, {highest, highest}, {"+7", "7"}, {"007", "7"}, {" 7 ", "7"}, {"7.0", "7"}, {"-0", "0"}},
          {below, above, "7.5", "7x", "-", "1 2", "0x10", "99999999999999999999"}};
}

// One file has a column for each type, and a row for each spelling, in which the other cells are empty.
void expect_spellings(const std::string& device, const std::vector<Spellings>& columns,
                      const Placement& placement = {}) {
  Job job(device);
  ReadOptions options{.rejects = job.rejects()};
  Sheet input;
  Sheet expected;
  Sheet rejects{{"line", "column"}};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [type, good, bad] = columns[i];
    const auto add = [&](Sheet& sheet, const Cell& cell) { sheet.rows.emplace_back(columns.size())[i] = cell; };
    input.names.push_back(type.name());
    options.types.emplace_back(type.name(), type);
    for (const auto& [cell, written] : good) {
      add(input, cell);
      add(expected, written.empty() ? null : written);
    }
    for (const std::string& cell : bad) {
      add(input, cell);
      rejects.rows.push_back({std::to_string(input.rows.size() + 1), type.name()});
    }
  }
  expected.names = input.names;
  job.read(input, options).write(job.output()).as("main");
  const Outcome outcome = job.run(placement);
  EXPECT_TRUE(same(outcome.text(), expected));
  EXPECT_TRUE(same(outcome.rejects(rejects.names), rejects));
}

TEST_P(CsvCells, EveryTypeTakesItsValuesAndNoOthers) {
  expect_spellings(
      GetParam(),
      {
          {DType::boolean,
           {{"true", "true"}, {"FALSE", "false"}, {"1", "true"}, {"no", "false"}, {"NA", ""}},
           {"2", "tru", "falsey"}},
          integers(DType::u8, "-1", "0", "255", "256"),
          integers(DType::u16, "-1", "0", "65535", "65536"),
          integers(DType::u32, "-1", "0", "4294967295", "4294967296"),
          integers(DType::u64, "-1", "0", "18446744073709551615", "18446744073709551616"),
          integers(DType::i8, "-129", "-128", "127", "128"),
          integers(DType::i16, "-32769", "-32768", "32767", "32768"),
          integers(DType::i32, "-2147483649", "-2147483648", "2147483647", "2147483648"),
          integers(DType::i64, "-9223372036854775809", "-9223372036854775808", "9223372036854775807",
                   "9223372036854775808"),
          // The long one lies just above a tie, which rounding through f64 would miss.
          {DType::f32,
           {{"0.1", "0.1"},
            {"8388608.5", "8388608.0"},
            {"1.00000005960464478", "1.0000001"},
            {"1e-45", "1e-45"},
            {"3.4028235e38", "3.4028235e+38"}},
           {"1e39", "1f"}},
          {DType::f64,
           {{".5", "0.5"},
            {"5.", "5.0"},
            {"-0.0", "-0.0"},
            {"+1E3", "1000.0"},
            {"9007199254740993", "9007199254740992.0"},
            {"9007199254740993.00000000000000000001", "9007199254740994.0"},
            {"4.9e-324", "5e-324"},
            {"1e-400", "0.0"},
            {"2.2250738585072011e-308", "2.225073858507201e-308"},
            {"1.7976931348623157e308", "1.7976931348623157e+308"},
            {"NaN", "nan"},
            {"-Infinity", "-inf"},
            {"inf", "inf"},
            {"N/A", ""},
            {"null", ""}},
           {"1e309", ".", "1e", "e5", "1.2.3", "--1", "1,5"}},
          {DType::text, {{"NA", "NA"}, {" a ", " a "}, {"007", "007"}}, {}},
          {DType::date,
           {{"2000-02-29", "2000-02-29"},
            {"1969-12-31", "1969-12-31"},
            {"0001-01-01", "0001-01-01"},
            {"9999-12-31", "9999-12-31"}},
           {"1900-02-29", "2023-04-31", "2023-13-01", "2023-00-10", "2023-01-1x", "20230230"}},
          {DType::time,
           {{"9:05", "09:05:00"}, {"23:59:59.5", "23:59:59.5"}, {"12:30 AM", "00:30:00"}, {"1 pm", "13:00:00"}},
           {"24:00", "9:5", "13:00 PM", "10:00Z", "9"}},
          {DType::make_timestamp("UTC"),
           {{"2013-01-01", "2013-01-01T00:00:00Z"},
            {"2013-01-01 10:30", "2013-01-01T10:30:00Z"},
            {"1969-12-31T23:59:59.999999Z", "1969-12-31T23:59:59.999999Z"},
            {"2024-03-01T01:00:00+05:30", "2024-02-29T19:30:00Z"},
            {"2023-12-31 20:00:00.5-0800", "2024-01-01T04:00:00.5Z"}},
           {"2013-01-01T25:00:00", "2013-01-01T10:60:00", "2013-02-30T10:00:00Z", "2013-01-01T10:00:00X"}},
      });
}

TEST_P(CsvCells, HalfFloatsRoundToTheNearestEven) {
  expect_spellings(
      GetParam(),
      {{DType::f16, {{"1.5", "1.5"}, {"2049", "2048.0"}, {"2051", "2052.0"}, {"65504", "65504.0"}}, {"65520"}},
       {DType::bf16, {{"1.5", "1.5"}, {"257", "256.0"}, {"259", "260.0"}, {"-inf", "-inf"}}, {"1e39"}}},
      {.on_cpu = {"main"}});
}

TEST_P(CsvCells, ADeclaredTypeIsCheckedThoughTheColumnIsUnused) {
  Job job(GetParam());
  job.read("id,unused\n1,5\n2,300\n3,6\n", {.types = {{"unused", DType::u8}}, .rejects = job.rejects()})
      .select({"id"})
      .write(job.output());
  const Outcome outcome = job.run();
  EXPECT_EQ(outcome.text(), "id\n1\n3\n");
  EXPECT_EQ(outcome.rejects({"line", "column"}).csv(), "line,column\n3,unused\n");
}

std::string format_time(std::int64_t seconds) {
  const std::chrono::sys_seconds time{std::chrono::seconds(seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day day(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()), clock.hours().count(),
                     clock.minutes().count(), clock.seconds().count());
}

TEST_P(CsvCells, DemandingButRegularCellsParseExactlyOnTheFastPath) {
  Random random(1);
  Sheet expected{{"digits", "exponent", "single", "large", "at"}};
  std::string csv = expected.csv();
  for (int i = 0; i < 3'000; ++i) {
    const double digits = random.real() * 1000;
    const double any = std::bit_cast<double>(random.bits() % 0x7FF0'0000'0000'0000);
    // Not near the subnormals, which GPUs leave to the careful reader.
    const auto single = std::bit_cast<float>(random.between(0x0100'0000, 0x7F7F'FFFF));
    const auto large = static_cast<std::int64_t>(random.bits());
    const std::int64_t at = std::int64_t{random.between(-1'000'000'000, 1'000'000'000)} * 3;
    const int zone = random.between(-47, 47) * 15;
    const std::string local = fmt::format("{}{}{:02}:{:02}", format_time(at + zone * 60), zone < 0 ? '-' : '+',
                                          std::abs(zone) / 60, std::abs(zone) % 60);
    const std::string quote = random.one_in(3) ? "\"" : "";
    csv +=
        fmt::format("{0}{1:.17g}{0},{2:.16e},{3:.8e},{0}{4}{0},{0}{5}{0}\n", quote, digits, any, single, large, local);
    expected.rows.push_back({spell(digits), spell(any), spell(single), std::to_string(large), format_time(at) + "Z"});
  }
  Job job(GetParam());
  job.read(csv, {.types = {{"single", DType::f32}}}).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), expected));
  EXPECT_EQ(outcome.report.rows_on_slow_path, 0U);
}

}  // namespace
}  // namespace graphynx::test
