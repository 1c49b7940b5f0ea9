// Dates and times as people write them, where cells.h has ISO 8601's.

// Which of `01/02/2024` is the day. A year of four digits that comes first, or a month's name, needs none.
#define GX_ORDER_UNKNOWN 0
#define GX_ORDER_DAY_FIRST 1
#define GX_ORDER_MONTH_FIRST 2
#define GX_ORDER_YEAR_FIRST 3

struct GxDatePart {
  u32 value;
  // 0 for a month's name.
  u32 digits;
};

GX_FN u32 gx_byte_at(struct GxText text, u32 at) { return at < text.n ? text.p[at] : 0; }
GX_FN bool gx_letter_at(struct GxText text, u32 at) { return (gx_byte_at(text, at) | 0x20) - 'a' < 26; }

GX_FN bool gx_take_byte(struct GxText text, u32* at, u32 byte) {
  const bool is_there = gx_byte_at(text, *at) == byte;
  *at += is_there ? 1 : 0;
  return is_there;
}

GX_FN struct GxDatePart gx_take_number(struct GxText text, u32* at) {
  struct GxDatePart part = {0, 0};
  for (; gx_digit_at(text, *at) && part.digits < 9; ++part.digits)
    part.value = part.value * 10 + (text.p[(*at)++] - '0');
  return part;
}

// Five bits to a letter. Of a word of more than 12, only its being one is known.
GX_FN u64 gx_take_letters(struct GxText text, u32* at) {
  const u32 start = *at;
  u64 word = 0;
  for (; gx_letter_at(text, *at); ++*at) word = word << 5 | (text.p[*at] & 31);
  return *at - start <= 12 ? word : ~(u64)0;
}
#define GX_LETTERS(a, b, c) ((u64)((a) & 31) << 10 | (u64)((b) & 31) << 5 | (u64)((c) & 31))

#define GX_NAME(a, b, c, d, e, f, g, h, i) (GX_LETTERS(a, b, c) << 30 | GX_LETTERS(d, e, f) << 15 | GX_LETTERS(g, h, i))

// The months, and then the days from Monday, spelt as `gx_take_letters` does.
GX_OUTLINE_FN u64 gx_calendar_name(u32 index) {
  const u64 names[19] = {GX_NAME(0, 0, 'j', 'a', 'n', 'u', 'a', 'r', 'y'),
                         GX_NAME(0, 'f', 'e', 'b', 'r', 'u', 'a', 'r', 'y'),
                         GX_NAME(0, 0, 0, 0, 'm', 'a', 'r', 'c', 'h'),
                         GX_NAME(0, 0, 0, 0, 'a', 'p', 'r', 'i', 'l'),
                         GX_NAME(0, 0, 0, 0, 0, 0, 'm', 'a', 'y'),
                         GX_NAME(0, 0, 0, 0, 0, 'j', 'u', 'n', 'e'),
                         GX_NAME(0, 0, 0, 0, 0, 'j', 'u', 'l', 'y'),
                         GX_NAME(0, 0, 0, 'a', 'u', 'g', 'u', 's', 't'),
                         GX_NAME('s', 'e', 'p', 't', 'e', 'm', 'b', 'e', 'r'),
                         GX_NAME(0, 0, 'o', 'c', 't', 'o', 'b', 'e', 'r'),
                         GX_NAME(0, 'n', 'o', 'v', 'e', 'm', 'b', 'e', 'r'),
                         GX_NAME(0, 'd', 'e', 'c', 'e', 'm', 'b', 'e', 'r'),
                         GX_NAME(0, 0, 0, 'm', 'o', 'n', 'd', 'a', 'y'),
                         GX_NAME(0, 0, 't', 'u', 'e', 's', 'd', 'a', 'y'),
                         GX_NAME('w', 'e', 'd', 'n', 'e', 's', 'd', 'a', 'y'),
                         GX_NAME(0, 't', 'h', 'u', 'r', 's', 'd', 'a', 'y'),
                         GX_NAME(0, 0, 0, 'f', 'r', 'i', 'd', 'a', 'y'),
                         GX_NAME(0, 's', 'a', 't', 'u', 'r', 'd', 'a', 'y'),
                         GX_NAME(0, 0, 0, 's', 'u', 'n', 'd', 'a', 'y')};
  return names[index];
}

// From 1, or 0. A name may be cut down to three letters.
GX_OUTLINE_FN u32 gx_number_of_name(u64 word, u32 first, u32 count) {
  for (u32 i = 0; i < count; ++i) {
    for (u64 name = gx_calendar_name(first + i); name >> 10 != 0; name >>= 5) {
      if (name == word) return i + 1;
    }
  }
  return 0;
}

GX_FN u32 gx_month_named(u64 word) { return gx_number_of_name(word, 0, 12); }
GX_FN bool gx_names_weekday(u64 word) { return gx_number_of_name(word, 12, 7) != 0; }

GX_FN struct GxDatePart gx_take_date_part(struct GxText text, u32* at) {
  struct GxDatePart part = gx_take_number(text, at);
  if (part.digits == 0) part.value = gx_letter_at(text, *at) ? gx_month_named(gx_take_letters(text, at)) : 0;
  u32 after = *at;
  const u64 suffix = part.digits - 1 < 2 ? gx_take_letters(text, &after) : 0;
  if (suffix == GX_LETTERS(0, 's', 't') || suffix == GX_LETTERS(0, 'n', 'd') || suffix == GX_LETTERS(0, 'r', 'd') ||
      suffix == GX_LETTERS(0, 't', 'h'))
    *at = after;
  return part;
}

// One mark, a space, or both.
GX_FN u32 gx_take_date_gap(struct GxText text, u32* at) {
  const u32 mark = gx_byte_at(text, *at);
  const bool has_mark = mark == '/' || mark == '-' || mark == '.' || mark == ',';
  *at += has_mark ? 1 : 0;
  return (has_mark ? mark : 0) | (gx_take_byte(text, at, ' ') ? 256 : 0);
}

// A year of two digits is from 1969 to 2068, and so is never guessed.
GX_FN bool gx_take_date(struct GxText text, u32* at, u32 order, u32 strictness, i64* days) {
  u32 after_weekday = 0;
  if (gx_letter_at(text, 0) && gx_names_weekday(gx_take_letters(text, &after_weekday)) &&
      gx_take_date_gap(text, &after_weekday) != 0)
    *at = after_weekday;
  struct GxDatePart year = gx_take_date_part(text, at);
  struct GxDatePart month = year;
  struct GxDatePart day = year;
  if (year.digits == 8 && strictness == GX_DECLARED) {
    day.value %= 100;
    month.value = month.value / 100 % 100;
    year.value /= 10000;
  } else {
    const struct GxDatePart first = year;
    const u32 gap = gx_take_date_gap(text, at);
    const struct GxDatePart second = gx_take_date_part(text, at);
    const u32 second_gap = gx_take_date_gap(text, at);
    const struct GxDatePart third = gx_take_number(text, at);
    const bool has_name = first.digits == 0 || second.digits == 0;
    if (gap == 0 || second_gap == 0 || (!has_name && (gap != second_gap || gap == 256 || (gap & 255) == ',')))
      return false;
    // As in the version number 2024.1.5.
    if (first.digits == 4 && gap == '.' && strictness == GX_GUESSED && second.digits + third.digits != 4) return false;
    if (first.digits == 4) {
      order = GX_ORDER_YEAR_FIRST;
    } else if (first.digits == 0) {
      order = GX_ORDER_MONTH_FIRST;
    } else if (second.digits == 0 && (order != GX_ORDER_YEAR_FIRST || third.digits == 4)) {
      order = GX_ORDER_DAY_FIRST;
    }
    year = order == GX_ORDER_YEAR_FIRST ? first : third;
    month = order == GX_ORDER_MONTH_FIRST ? first : second;
    day = order == GX_ORDER_YEAR_FIRST ? third : (order == GX_ORDER_DAY_FIRST ? first : second);
    if (order == GX_ORDER_UNKNOWN || day.digits - 1 >= 2 || month.digits > 2) return false;
    if (year.digits != 4 && (year.digits != 2 || strictness == GX_GUESSED)) return false;
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;
  }
  if (month.value - 1 >= 12 || day.value - 1 >= gx_days_in_month(year.value, month.value)) return false;
  *days = gx_days_from_civil(year.value, month.value, day.value);
  return true;
}

// `9:05`, `9:05:30.5 PM` or `9 PM`. It leaves the word that follows in `word`.
GX_FN bool gx_take_local_clock(struct GxText text, u32* at, u32 strictness, struct GxClock* clock, u64* word) {
  const i64 hour = 3600 * GX_MICROS_PER_SECOND;
  const bool is_hour_alone = gx_byte_at(text, *at + 1) != ':' && gx_byte_at(text, *at + 2) != ':';
  if (is_hour_alone) {
    const struct GxDatePart hours = gx_take_number(text, at);
    if (hours.digits - 1 >= 2) return false;
    clock->micros = hours.value * hour;
  } else if (!gx_take_clock(text, at, strictness, clock)) {
    return false;
  }
  // Newer systems put a narrow space before AM.
  if (gx_byte_at(text, *at) == 0xE2 && gx_byte_at(text, *at + 1) == 0x80 && gx_byte_at(text, *at + 2) == 0xAF) *at += 3;
  gx_take_byte(text, at, ' ');
  *word = gx_take_letters(text, at);
  // `p.m.` or `p. m.`
  if ((*word == GX_LETTERS(0, 0, 'a') || *word == GX_LETTERS(0, 0, 'p')) && gx_take_byte(text, at, '.')) {
    gx_take_byte(text, at, ' ');
    if (gx_take_letters(text, at) != GX_LETTERS(0, 0, 'm')) return false;
    gx_take_byte(text, at, '.');
    *word = *word == GX_LETTERS(0, 0, 'a') ? GX_LETTERS(0, 'a', 'm') : GX_LETTERS(0, 'p', 'm');
  }
  if (*word != GX_LETTERS(0, 'a', 'm') && *word != GX_LETTERS(0, 'p', 'm')) return !is_hour_alone;
  if (clock->micros < hour || clock->micros >= 13 * hour) return false;
  clock->micros += (*word == GX_LETTERS(0, 'p', 'm') ? 12 * hour : 0) - (clock->micros >= 12 * hour ? 12 * hour : 0);
  gx_take_byte(text, at, ' ');
  *word = gx_take_letters(text, at);
  return true;
}

// A time of day, from `at` to the end.
GX_FN bool gx_parse_time(struct GxText text, u32 at, u32 strictness, i64* micros) {
  struct GxClock clock = {0, false};
  u64 word = 0;
  if (!gx_take_local_clock(text, &at, strictness, &clock, &word)) return false;
  *micros = clock.micros;
  return word == 0 && at == text.n;
}

// For the GX_CELL code of a date, a time or a timestamp.
GX_OUTLINE_FN bool gx_parse_local(struct GxText text, u32 type, u32 order, u32 strictness, i64* value) {
  if (type == GX_CELL_TIME) return strictness != GX_GUESSED && gx_parse_time(text, 0, strictness, value);
  u32 at = 0;
  if (text.n < 6 || text.n > 64 || !gx_take_date(text, &at, order, strictness, value)) return false;
  if (type == GX_CELL_DATE) return at == text.n;
  *value *= GX_MICROS_PER_DAY;
  if (at == text.n) return true;
  gx_take_byte(text, &at, ',');
  if (!(gx_take_byte(text, &at, 'T') || gx_take_byte(text, &at, ' '))) return false;
  gx_take_byte(text, &at, ' ');
  struct GxClock clock = {0, false};
  u64 word = 0;
  if (!gx_take_local_clock(text, &at, strictness, &clock, &word)) return false;
  const bool names_utc =
      word == GX_LETTERS(0, 0, 'z') || word == GX_LETTERS('u', 't', 'c') || word == GX_LETTERS('g', 'm', 't');
  return (word == 0 || names_utc) && gx_finish_timestamp(text, at, clock, names_utc, type, strictness, value);
}
