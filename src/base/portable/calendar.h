// The proleptic Gregorian calendar. Days count from 1970-01-01.

#define GX_MICROS_PER_SECOND ((i64)1000000)
#define GX_MICROS_PER_DAY (86400 * GX_MICROS_PER_SECOND)
// 0000-01-01 and 9999-12-31: what ISO 8601 can write.
#define GX_FIRST_DAY (-719528)
#define GX_LAST_DAY 2932896

struct GxCivil {
  i32 year;
  u32 month;
  u32 day;
};

// Both directions start the year in March, which puts the leap day last, and start at year -400, which keeps
// every term positive.
#define GX_DAYS_TO_EPOCH 865565

GX_FN i32 gx_days_from_civil(u32 year, u32 month, u32 day) {
  const u32 years = year + 400 - (month <= 2 ? 1 : 0);
  const u32 months = month <= 2 ? month + 9 : month - 3;
  const u32 days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 1;
  return (i32)days - GX_DAYS_TO_EPOCH;
}

GX_FN struct GxCivil gx_civil(i64 days) {
  const u32 quarter_days = 4 * ((u32)days + GX_DAYS_TO_EPOCH) + 3;
  const u32 in_century = (quarter_days % 146097) | 3;
  const u32 in_year = in_century % 1461 / 4;
  const u32 months = (5 * in_year + 2) / 153;
  struct GxCivil civil;
  civil.year = (i32)(quarter_days / 146097 * 100 + in_century / 1461 + (months >= 10 ? 1 : 0)) - 400;
  civil.month = months >= 10 ? months - 9 : months + 3;
  civil.day = in_year - (153 * months + 2) / 5 + 1;
  return civil;
}

GX_FN u32 gx_days_in_month(u32 year, u32 month) {
  if (month != 2) return 30 + ((month + month / 8) & 1);
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

// Monday is 1 and Sunday is 7.
GX_FN i64 gx_weekday(i64 days) { return ((u32)days + GX_DAYS_TO_EPOCH + 2) % 7 + 1; }

GX_FN i64 gx_day_of_year(i64 days) { return gx_subtract(days, gx_days_from_civil((u32)gx_civil(days).year, 1, 0)); }
