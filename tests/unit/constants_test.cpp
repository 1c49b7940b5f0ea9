#include <gmock/gmock.h>

#include <chrono>

#include "base/portable.hpp"
#include "expr/exact.hpp"

namespace graphynx {
namespace {

TEST(Calendar, AgreesWithTheStandardLibraryOnEveryDay) {
  for (i32 days = GX_FIRST_DAY; days <= GX_LAST_DAY; ++days) {
    const std::chrono::sys_days instant{std::chrono::days(days)};
    const std::chrono::year_month_day date(instant);
    const GxCivil civil = gx_civil(days);
    const bool agrees =
        date == std::chrono::year(civil.year) / static_cast<int>(civil.month) / static_cast<int>(civil.day) &&
        gx_days_from_civil(civil.year, civil.month, civil.day) == days &&
        gx_weekday(days) == std::chrono::weekday(instant).iso_encoding();
    if (!agrees) FAIL() << "day " << days;
  }
}

TEST(Exact, RoundsOnceAndToTheNearest) {
  EXPECT_EQ(Exact::combine('+', *Exact::parse("0.1"), *Exact::parse("0.2"))->to_f64(), 0.3);
  EXPECT_EQ(Exact::combine('/', *Exact::parse("0.3"), *Exact::parse("0.1"))->to_f64(), 3.0);
  EXPECT_EQ(Exact::parse("9007199254740993")->to_f64(), 9007199254740992.0);
  EXPECT_EQ(Exact::parse("9007199254740993.00000000000001")->to_f64(), 9007199254740994.0);
  EXPECT_FALSE(Exact::parse("1e60"));
  EXPECT_FALSE(Exact::combine('/', *Exact::parse("1"), *Exact::parse("0")));
}

}  // namespace
}  // namespace graphynx
