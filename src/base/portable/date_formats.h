// `strftime`, `strptime` and time zones.

#define GX_NO_INSTANT ((i64)GX_SIGN_BIT)

// It only counts, if it has nowhere to write.
struct GxPen {
  GX_GLOBAL u8* p;
  u32 n;
};

GX_FN void gx_put_byte(struct GxPen* pen, u32 byte) {
  if (pen->p) pen->p[pen->n] = (u8)byte;
  ++pen->n;
}

GX_OUTLINE_FN void gx_put_number(struct GxPen* pen, u32 value, u32 least_digits) {
  u32 unit = 1;
  for (u32 digits = 1; digits < least_digits || value / unit >= 10; ++digits) unit *= 10;
  for (; unit != 0; unit /= 10) gx_put_byte(pen, '0' + value / unit % 10);
}

GX_OUTLINE_FN void gx_put_name(struct GxPen* pen, u32 index, u32 most_letters) {
  const u64 name = gx_calendar_name(index);
  for (i32 shift = 40, letters = 0; shift >= 0 && (u32)letters < most_letters; shift -= 5) {
    if (name >> shift != 0) gx_put_byte(pen, (u32)(name >> shift & 31) | (letters++ == 0 ? 0x40 : 0x60));
  }
}

// The Thursday that decides a day's ISO week.
GX_FN i64 gx_thursday(i64 days) { return gx_add(days, 4 - gx_weekday(days)); }

GX_FN u32 gx_digits_of_field(u32 letter) {
  if (letter == 'Y' || letter == 'G') return 4;
  if (letter == 'j' || letter == 'g') return 3;
  return letter == 'f' ? 6 : (letter == 'u' || letter == 'w' ? 1 : 2);
}

GX_OUTLINE_FN u32 gx_field_of(i64 days, i64 micros, u32 letter) {
  const u32 seconds = (u32)(micros / GX_MICROS_PER_SECOND);
  switch (letter) {
    case 'Y': return (u32)gx_civil(days).year;
    case 'y': return (u32)gx_civil(days).year % 100;
    case 'm': return gx_civil(days).month;
    case 'd': return gx_civil(days).day;
    case 'j': return (u32)gx_day_of_year(days);
    case 'u': return (u32)gx_weekday(days);
    case 'w': return (u32)gx_weekday(days) % 7;
    case 'G': return (u32)gx_civil(gx_thursday(days)).year % 100000;
    case 'V': return ((u32)gx_day_of_year(gx_thursday(days)) + 6) / 7 % 100;
    case 'H': return seconds / 3600;
    case 'I': return (seconds / 3600 + 11) % 12 + 1;
    case 'M': return seconds / 60 % 60;
    case 'S': return seconds % 60;
    default: return (u32)(micros % GX_MICROS_PER_SECOND) / (letter == 'g' ? 1000 : 1);
  }
}

GX_OUTLINE_FN void gx_put_instant(struct GxPen* pen, i64 instant, struct GxText format) {
  const i64 days = gx_floor_divide(instant, GX_MICROS_PER_DAY);
  const i64 micros = gx_floor_remainder(instant, GX_MICROS_PER_DAY);
  for (u32 at = 0; at < format.n;) {
    if (!gx_take_byte(format, &at, '%') || gx_byte_at(format, at) == '%') {
      gx_put_byte(pen, format.p[at++]);
      continue;
    }
    const bool is_bare = gx_take_byte(format, &at, '-');
    const u32 letter = gx_byte_at(format, at++);
    if (letter == 'a' || letter == 'A') {
      gx_put_name(pen, 11 + (u32)gx_weekday(days), letter == 'a' ? 3 : 9);
    } else if (letter == 'b' || letter == 'B') {
      gx_put_name(pen, (gx_civil(days).month + 11) % 12, letter == 'b' ? 3 : 9);
    } else if (letter == 'p') {
      gx_put_byte(pen, micros < GX_MICROS_PER_DAY / 2 ? 'A' : 'P');
      gx_put_byte(pen, 'M');
    } else {
      gx_put_number(pen, gx_field_of(days, micros, letter), is_bare ? 1 : gx_digits_of_field(letter));
    }
  }
}

GX_FN struct GxText gx_format_instant(GxContext* cx, i64 instant, struct GxText format) {
  struct GxPen pen;
  pen.p = 0;
  pen.n = 0;
  gx_put_instant(&pen, instant, format);
  pen.p = gx_allocate(cx, pen.n);
  pen.n = 0;
  if (!pen.p) return gx_text(format.p, 0);
  gx_put_instant(&pen, instant, format);
  return gx_text(pen.p, pen.n);
}

struct GxFields {
  u32 year, month, day, day_of_year, hour, minute, second, micros;
  // 1 for AM and 2 for PM.
  u32 half_day;
  i64 zone_seconds;
};

GX_FN bool gx_take_offset(struct GxText text, u32* at, i64* seconds) {
  const u32 start = *at;
  if (gx_take_byte(text, at, 'Z')) return true;
  for (++*at; *at - start < 6 && (gx_digit_at(text, *at) || gx_byte_at(text, *at) == ':');) ++*at;
  return *at <= text.n && *at - start > 1 && gx_parse_zone(gx_text(text.p, *at), start, seconds);
}

GX_OUTLINE_FN bool gx_take_field(struct GxText text, u32* at, u32 letter, struct GxFields* fields) {
  if (letter == 'z') return gx_take_offset(text, at, &fields->zone_seconds);
  if (letter == 'a' || letter == 'A') return gx_names_weekday(gx_take_letters(text, at));
  if (letter == 'b' || letter == 'B') return (fields->month = gx_month_named(gx_take_letters(text, at))) != 0;
  if (letter == 'p') {
    const u64 word = gx_take_letters(text, at);
    fields->half_day = word == GX_LETTERS(0, 'a', 'm') ? 1 : (word == GX_LETTERS(0, 'p', 'm') ? 2 : 0);
    return fields->half_day != 0 && fields->hour <= 12;
  }
  const u32 end = *at + gx_digits_of_field(letter);
  struct GxDatePart part = gx_take_number(gx_text(text.p, end < text.n ? end : text.n), at);
  if (part.digits == 0) return false;
  for (; (letter == 'f' || letter == 'g') && part.digits < 6; ++part.digits) part.value *= 10;
  switch (letter) {
    case 'Y': fields->year = part.value; break;
    case 'y': fields->year = part.value + (part.value < 69 ? 2000 : 1900); break;
    case 'm': fields->month = part.value; break;
    case 'd': fields->day = part.value; break;
    case 'j': return (fields->day_of_year = part.value) != 0;
    case 'I': return (fields->hour = part.value) - 1 < 12;
    case 'H': fields->hour = part.value; break;
    case 'M': fields->minute = part.value; break;
    case 'S': fields->second = part.value; break;
    default: fields->micros = part.value;
  }
  return true;
}

// GX_NO_INSTANT unless all of the text fits. A space in the format stands for one or more.
GX_OUTLINE_FN i64 gx_parse_formatted(struct GxText padded, struct GxText format) {
  const struct GxText text = gx_strip_blanks(padded);
  struct GxFields fields = {1900, 1, 1, 0, 0, 0, 0, 0, 0, 0};
  u32 at = 0;
  for (u32 next = 0; next < format.n;) {
    if (gx_take_byte(format, &next, '%') && gx_byte_at(format, next) != '%') {
      gx_take_byte(format, &next, '-');
      if (!gx_take_field(text, &at, gx_byte_at(format, next++), &fields)) return GX_NO_INSTANT;
      continue;
    }
    const u32 byte = format.p[next++];
    if (at >= text.n || !gx_take_byte(text, &at, byte)) return GX_NO_INSTANT;
    while (byte == ' ' && (gx_take_byte(text, &at, ' ') || gx_take_byte(format, &next, ' '))) {
    }
  }
  if (at != text.n || fields.month - 1 >= 12 || fields.day - 1 >= gx_days_in_month(fields.year, fields.month) ||
      fields.hour > 23 || fields.minute > 59 || fields.second > 59 ||
      fields.day_of_year > 337 + gx_days_in_month(fields.year, 2))
    return GX_NO_INSTANT;
  const i64 days = fields.day_of_year != 0 ? gx_days_from_civil(fields.year, 1, fields.day_of_year)
                                           : gx_days_from_civil(fields.year, fields.month, fields.day);
  const u32 hour = fields.half_day != 0 ? fields.hour % 12 + 12 * (fields.half_day - 1) : fields.hour;
  const i64 seconds = days * 86400 + (i64)(hour * 3600 + fields.minute * 60 + fields.second) - fields.zone_seconds;
  if (seconds < GX_FIRST_DAY * (i64)86400 || seconds >= (GX_LAST_DAY + 1) * (i64)86400) return GX_NO_INSTANT;
  return seconds * GX_MICROS_PER_SECOND + fields.micros;
}

// The calendar, and so the rules of a zone, repeat after 400 years.
#define GX_MICROS_PER_CYCLE (146097 * GX_MICROS_PER_DAY)
#define GX_END_OF_ZONES (193579 * GX_MICROS_PER_DAY)

// `changes` are pairs of words up to the year 2500: from when on, and what is added.
GX_OUTLINE_FN i64 gx_shift_by_zone(i64 instant, struct GxText changes) {
  const i64 like = instant < GX_END_OF_ZONES
                       ? instant
                       : GX_END_OF_ZONES - GX_MICROS_PER_CYCLE + (instant - GX_END_OF_ZONES) % GX_MICROS_PER_CYCLE;
  u64 low = 0;
  for (u64 high = changes.n / 16; high > low + 1;) {
    const u64 middle = (low + high) / 2;
    if ((i64)gx_load_bytes(changes.p + 16 * middle, 8) <= like) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return changes.n < 16 ? instant : gx_add(instant, (i64)gx_load_bytes(changes.p + 16 * low + 8, 8));
}
