// How text spells integers, bools, dates, times, timestamps and null. Each parser says whether all of the text fits.

// How far a spelling may stray from what we would write back.
// The type is a guess, so only a spelling that loses nothing fits: `007` and `+1` do not.
#define GX_GUESSED 0
// The graph uses the column as a number, a date or a bool, such as `yes`.
#define GX_RELIED_ON 1
// The user named the type: `7.0` is an integer and `1` is a bool.
#define GX_DECLARED 2

// A type that text converts to, as one number that a kernel can take as data.
#define GX_CELL_TEXT 0
#define GX_CELL_BOOL 1
#define GX_CELL_F32 2
#define GX_CELL_F64 3
#define GX_CELL_TIME 4
#define GX_CELL_DATE 5
// A timestamp whose text may name a zone, must not, or must.
#define GX_CELL_TIMESTAMP 6
#define GX_CELL_LOCAL 7
#define GX_CELL_ZONED 8
// Integers add their bits to one of these.
#define GX_CELL_SIGNED 128
#define GX_CELL_UNSIGNED 256

GX_FN bool gx_is_timestamp_cell(u32 type) { return type >= GX_CELL_TIMESTAMP && type <= GX_CELL_ZONED; }

GX_FN struct GxText gx_strip_blanks(struct GxText text) {
  while (text.n > 0 && (text.p[0] == ' ' || text.p[0] == '\t')) text = gx_text(text.p + 1, text.n - 1);
  while (text.n > 0 && (text.p[text.n - 1] == ' ' || text.p[text.n - 1] == '\t')) --text.n;
  return text;
}

// Up to 8 bytes in lower case, first byte highest, so that a word reads as it is written. Otherwise 0.
GX_FN u64 gx_folded_word(struct GxText text) {
  u64 word = 0;
  for (u32 at = 0; at < text.n && text.n <= 8; ++at) {
    const u32 byte = text.p[at];
    if (byte == 0) return 0;
    word = word << 8 | (byte - 'A' < 26 ? byte | 0x20 : byte);
  }
  return word;
}
#define GX_WORD(a, b, c, d) ((u64)(a) << 24 | (u64)(b) << 16 | (u64)(c) << 8 | (u64)(d))

GX_FN bool gx_spells_null(struct GxText text) {
  if (text.n > 4) return false;
  const u64 word = gx_folded_word(text);
  return text.n == 0 || word == GX_WORD(0, 0, 'n', 'a') || word == GX_WORD(0, 'n', '/', 'a') ||
         word == GX_WORD('#', 'n', '/', 'a') || word == GX_WORD('<', 'n', 'a', '>') ||
         word == GX_WORD('n', 'u', 'l', 'l') || word == GX_WORD('n', 'o', 'n', 'e') ||
         word == GX_WORD(0, 'n', 'a', 't') || word == GX_WORD(0, 0, '\\', 'n');
}

GX_FN bool gx_parse_bool(struct GxText text, u32 strictness, i64* value) {
  const u64 word = gx_folded_word(text);
  const bool loose = strictness != GX_GUESSED;
  const bool takes_digits = strictness == GX_DECLARED;
  const bool yes = word == GX_WORD('t', 'r', 'u', 'e') || (takes_digits && word == '1') ||
                   (loose && (word == 't' || word == 'y' || word == GX_WORD(0, 'y', 'e', 's')));
  *value = yes ? 1 : 0;
  return yes || word == (GX_WORD('f', 'a', 'l', 's') << 8 | 'e') || (takes_digits && word == '0') ||
         (loose && (word == 'f' || word == 'n' || word == GX_WORD(0, 0, 'n', 'o')));
}

GX_FN bool gx_digit_at(struct GxText text, u32 at) { return at < text.n && (u32)text.p[at] - '0' < 10; }

// Whether a number has a plus sign or a leading zero, as phone numbers and postal codes do.
GX_FN bool gx_looks_like_code(struct GxText text) {
  if (text.n == 0) return false;
  const u32 first = text.p[0] == '-' ? 1 : 0;
  return text.p[0] == '+' || (gx_digit_at(text, first + 1) && text.p[first] == '0');
}

// The value must lie in [min, max].
GX_FN bool gx_parse_integer(struct GxText text, u32 strictness, i64 min, u64 max, i64* value) {
  if (text.n == 0 || (strictness == GX_GUESSED && gx_looks_like_code(text))) return false;
  const bool negative = text.p[0] == '-';
  u32 at = negative || text.p[0] == '+' ? 1 : 0;
  if (!gx_digit_at(text, at)) return false;
  u64 size = 0;
  for (; gx_digit_at(text, at); ++at) {
    const u64 digit = (u64)text.p[at] - '0';
    if (size >= 1844674407370955161UL && (size > 1844674407370955161UL || digit > 5)) return false;
    size = size * 10 + digit;
  }
  if (strictness == GX_DECLARED && at < text.n && text.p[at] == '.') {
    for (++at; at < text.n && text.p[at] == '0';) ++at;
  }
  *value = (i64)(negative ? 0 - size : size);
  return at == text.n && size <= (negative ? 0 - (u64)min : max);
}

// The two digits at `at`, or a number that no field of a date accepts.
GX_FN u32 gx_two_digits(struct GxText text, u32 at) {
  if (!gx_digit_at(text, at) || !gx_digit_at(text, at + 1)) return 10000;
  return (u32)(text.p[at] - '0') * 10 + (u32)(text.p[at + 1] - '0');
}

GX_FN bool gx_parse_leading_date(struct GxText text, i64* days) {
  if (text.n < 10 || text.p[4] != '-' || text.p[7] != '-') return false;
  const u32 year = gx_two_digits(text, 0) * 100 + gx_two_digits(text, 2);
  const u32 month = gx_two_digits(text, 5);
  const u32 day = gx_two_digits(text, 8);
  if (year > 9999 || month - 1 >= 12 || day - 1 >= gx_days_in_month(year, month)) return false;
  *days = gx_days_from_civil(year, month, day);
  return true;
}

GX_FN bool gx_parse_date(struct GxText text, i64* days) { return text.n == 10 && gx_parse_leading_date(text, days); }

// From `at` to the end: nothing, `Z`, `+HH`, `+HHMM` or `+HH:MM`.
GX_FN bool gx_parse_zone(struct GxText text, u32 at, i64* seconds) {
  const u32 left = text.n - at;
  *seconds = 0;
  if (left <= 1) return left == 0 || text.p[at] == 'Z';
  if (text.p[at] != '+' && text.p[at] != '-') return false;
  if (left != 3 && left != 5 && (left != 6 || text.p[at + 3] != ':')) return false;
  const u32 hours = gx_two_digits(text, at + 1);
  const u32 minutes = left == 3 ? 0 : gx_two_digits(text, text.n - 2);
  *seconds = (i64)(hours * 3600 + minutes * 60) * (text.p[at] == '-' ? -1 : 1);
  return hours < 24 && minutes < 60;
}

// A reading of a clock.
struct GxClock {
  i64 micros;
  bool has_seconds;
};

// `9:05`, with optional seconds and a fraction.
GX_FN bool gx_take_clock(struct GxText text, u32* at, u32 strictness, struct GxClock* clock) {
  if (!gx_digit_at(text, *at)) return false;
  u32 hour = text.p[(*at)++] - '0';
  if (gx_digit_at(text, *at)) hour = hour * 10 + (text.p[(*at)++] - '0');
  if (*at >= text.n || text.p[*at] != ':') return false;
  const u32 minute = gx_two_digits(text, *at + 1);
  *at += 3;
  clock->has_seconds = *at < text.n && text.p[*at] == ':';
  const u32 second = clock->has_seconds ? gx_two_digits(text, *at + 1) : 0;
  if (hour > 23 || minute > 59 || second > 59) return false;
  clock->micros = (i64)(hour * 3600 + minute * 60 + second) * GX_MICROS_PER_SECOND;
  if (!clock->has_seconds) return true;
  *at += 3;
  if (!gx_digit_at(text, *at + 1) || (text.p[*at] != '.' && text.p[*at] != ',')) return true;
  u32 unit = 100000;
  for (++*at; gx_digit_at(text, *at); ++*at, unit /= 10) {
    if (unit == 0 && text.p[*at] != '0' && strictness == GX_GUESSED) return false;
    clock->micros += (i64)(text.p[*at] - '0') * unit;
  }
  return true;
}

// Whether the offset at `at` may be the end of a span of time instead, as in `09:00-10:00`. One that is earlier than
// the clock is an offset if the graph needs a timestamp.
GX_FN bool gx_may_end_span(struct GxText text, u32 at, struct GxClock clock, i64 zone, u32 strictness) {
  if (strictness == GX_DECLARED || at == text.n || text.p[at] != '-') return false;
  if (-zone > 12 * 3600) return true;
  return !clock.has_seconds && text.n - at == 6 &&
         (strictness == GX_GUESSED || -zone * GX_MICROS_PER_SECOND > clock.micros);
}

// Adds a clock, and the zone from `at` to the end, to the start of its day. `names_utc` is for a word before `at`.
GX_FN bool gx_finish_timestamp(struct GxText text, u32 at, struct GxClock clock, bool names_utc, u32 type,
                               u32 strictness, i64* micros) {
  i64 zone = 0;
  if (!gx_parse_zone(text, at, &zone) || (!names_utc && gx_may_end_span(text, at, clock, zone, strictness)))
    return false;
  if (type != GX_CELL_TIMESTAMP && (names_utc || at != text.n) != (type == GX_CELL_ZONED)) return false;
  *micros += clock.micros - zone * GX_MICROS_PER_SECOND;
  return *micros >= GX_FIRST_DAY * GX_MICROS_PER_DAY && *micros < (GX_LAST_DAY + 1) * GX_MICROS_PER_DAY;
}

// A date, then optionally `T` or a space, `HH:MM`, seconds, a fraction and a zone.
GX_FN bool gx_parse_timestamp(struct GxText text, u32 type, u32 strictness, i64* micros) {
  i64 days = 0;
  if (!gx_parse_leading_date(text, &days)) return false;
  *micros = days * GX_MICROS_PER_DAY;
  if (text.n == 10) return true;
  if (text.n < 16 || (text.p[10] != 'T' && text.p[10] != ' ') || text.p[13] != ':') return false;
  u32 at = 11;
  struct GxClock clock = {0, false};
  return gx_take_clock(text, &at, strictness, &clock) &&
         gx_finish_timestamp(text, at, clock, false, type, strictness, micros);
}

// `3:45` may be a length or a score, so only `03:45:00` is guessed to be a time of day.
GX_FN bool gx_parse_plain_time(struct GxText text, u32 strictness, i64* micros) {
  u32 at = 0;
  struct GxClock clock = {0, false};
  if (!gx_take_clock(text, &at, strictness, &clock) || at != text.n) return false;
  *micros = clock.micros;
  return strictness != GX_GUESSED || (clock.has_seconds && text.p[2] == ':');
}

// For every type that needs no float arithmetic.
GX_OUTLINE_FN bool gx_parse_exact(struct GxText text, u32 type, u32 strictness, i64* value) {
  if (type == GX_CELL_BOOL) return gx_parse_bool(text, strictness, value);
  if (type == GX_CELL_DATE) return gx_parse_date(text, value);
  if (type == GX_CELL_TIME) return gx_parse_plain_time(text, strictness, value);
  if (gx_is_timestamp_cell(type)) return gx_parse_timestamp(text, type, strictness, value);
  const bool is_signed = type < GX_CELL_UNSIGNED;
  const u64 max = ~(u64)0 >> (64 - (type & 127) + (is_signed ? 1 : 0));
  return gx_parse_integer(text, strictness, is_signed ? (i64)~max : 0, max, value);
}

GX_FN bool gx_casts_to(struct GxText text, i64 type) {
  i64 value = 0;
  return gx_parse_exact(gx_strip_blanks(text), (u32)type, GX_DECLARED, &value);
}
GX_FN i64 gx_cast_text(struct GxText text, i64 type) {
  i64 value = 0;
  return gx_parse_exact(gx_strip_blanks(text), (u32)type, GX_DECLARED, &value) ? value : 0;
}
