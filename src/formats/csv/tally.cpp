#include "formats/csv/tally.hpp"

#include <algorithm>

#include "base/portable.hpp"
#include "base/strings.hpp"
#include "columns/cells.hpp"

namespace graphynx::csv {
namespace {

constexpr u8 plain_marks = static_cast<u8>(Marks::plain);
constexpr u8 point_marks = static_cast<u8>(Marks::point);
constexpr u8 comma_marks = static_cast<u8>(Marks::comma);
constexpr std::string_view all_digits = "0123456789";

u16 in_every_style(DType::Id type) {
  return static_cast<u16>(Reading{type}.bit() * (type == DType::date || type == DType::timestamp ? 15 : 7));
}

// The digits after the point of a short number that needs no closer look. Empty for all else.
std::optional<std::size_t> decimals_of_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || text.front() == '.' || text.back() == '.') return {};
  if (text[0] == '0' && text.size() > 1 && text[1] != '.') return {};
  std::size_t decimals = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] >= '0' && text[at] <= '9') continue;
    if (text[at] != '.' || decimals != 0) return {};
    decimals = text.size() - at - 1;
  }
  return text.size() <= (decimals == 0 ? 15 : 40) ? std::optional(decimals) : std::nullopt;
}

// A spreadsheet's error, a word that stands in for a value, or marks alone.
bool is_placeholder_text(std::string_view text) {
  constexpr std::string_view words[] = {"n.a.", "n.a", "n.d.",    "n/d",     "k.a.",  "nil",
                                        "tbd",  "tba", "missing", "unknown", "error", "free"};
  if (gx_letter_at(as_text(text), 0))
    return text.size() >= 3 && text.size() <= 7 && std::ranges::count(words, to_lower(text)) != 0;
  if (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'))) return text.size() <= 12;
  return text == "\u2013" || text == "\u2014" || text.find_first_not_of("-.?*#/_: ") == std::string_view::npos;
}

// Numbers with commas between them. A part with a leading zero is a fraction, and a short first part of three digits
// after it is how thousands are written.
bool looks_like_list(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || text.find_first_not_of("0123456789,") != std::string_view::npos) return false;
  const bool has_leading_zero = text.find(",0") < text.size() - 2;
  return !has_leading_zero && (comma == 3 || (text.size() - comma - 1) % 4 != 3);
}

// `25:10:00` in a timetable, or `31:05` in minutes and seconds.
bool is_long_clock(std::string_view text) {
  const std::size_t colon = text.find_first_not_of(all_digits);
  return colon <= 4 && text[colon] == ':' &&
         parse_word(DType::time, "0" + std::string(text.substr(colon)), TypeStrictness::declared);
}

class Fitting {
 public:
  Fitting(std::string_view text, TypeStrictness strictness, Tally::Origin origin)
      : given_(text),
        text_(without_padding(text)),
        loose_(std::max(strictness, TypeStrictness::relied_on)),
        origin_(origin) {}

  const Fit& run() {
    const std::optional<std::size_t> decimals = decimals_of_plain_number(text_);
    if (decimals && origin_ != Tally::Origin::folder_name) return of_plain_number(*decimals);
    if (text_.empty()) return fit_ = {.traits = Fit::is_placeholder};
    if (text_.size() <= 5 &&
        std::string_view("tfyn").find(static_cast<char>(text_[0] | 0x20)) != std::string_view::npos)
      tries({DType::boolean});
    if (text_.size() > 400 || std::ranges::none_of(text_, [](char c) { return c >= '0' && c <= '9'; })) {
      // `nan` and `inf`.
      const bool has_n = text_.size() <= 9 && std::ranges::any_of(text_, [](char c) { return (c | 0x20) == 'n'; });
      if (has_n && tries({DType::f64})) spread(DType::f64);
      mark(Fit::is_fraction, fit_.fits({DType::f64}));
    } else if (!try_instants() && !try_time()) {
      try_numbers();
    }
    mark(Fit::is_placeholder, fit_.loosely == 0 && is_placeholder_text(text_));
    return fit_;
  }

  // Its day, if it is read with a year of two digits first, and fits another order too.
  std::optional<i64> day_if_year_first;

 private:
  void mark(Fit::Trait trait, bool holds = true) { fit_.traits |= holds ? trait : 0; }

  std::optional<u64> parse(Reading reading, TypeStrictness strictness, Zones zones = Zones::either) const {
    return parse_cell(
        reading.type, text_, strictness,
        {.marks = static_cast<Marks>(reading.style), .order = reading.style, .zones = zones, .unit = fit_.unit});
  }

  bool is_exact(Reading reading) const {
    if (origin_ == Tally::Origin::json_number)
      return parse_word(reading.type, text_, TypeStrictness::guessed) && parse(reading, loose_);
    const std::optional<u64> word = parse(reading, TypeStrictness::guessed);
    if (!word || origin_ == Tally::Origin::cell) return word.has_value();
    const std::string spelt = format_value(reading.type, {*word});
    return spelt == given_ || (reading.type == DType::timestamp && spelt == std::string(given_) + "Z");
  }

  bool tries(Reading reading) {
    const bool exactly = is_exact(reading);
    const bool fits = exactly || parse(reading, loose_);
    fit_.exactly |= exactly ? reading.bit() : 0;
    fit_.loosely |= fits ? reading.bit() : 0;
    return fits;
  }

  // What holds for the first style holds for all.
  void spread(DType::Id type) {
    for (u16* bits : {&fit_.exactly, &fit_.loosely})
      *bits |= (*bits & Reading{type}.bit()) != 0 ? in_every_style(type) : 0;
  }

  const Fit& of_plain_number(std::size_t decimals) {
    fit_.loosely = decimals == 0 ? in_every_style(DType::i64) | in_every_style(DType::f64)
                                 : Reading{DType::f64, plain_marks}.bit() | Reading{DType::f64, point_marks}.bit();
    const std::string_view size = text_.substr(text_[0] == '-' ? 1 : 0);
    if (decimals == 3 && size.size() <= 7 && size[0] != '0') {
      fit_.loosely |= Reading{DType::i64, comma_marks}.bit() | Reading{DType::f64, comma_marks}.bit();
      mark(Fit::has_loose_point);
      mark(Fit::ends_in_zero, text_.back() == '0');
    }
    mark(Fit::is_fraction, decimals != 0);
    mark(Fit::sorts_as_text, decimals == 0 && text_[0] != '-');
    const bool is_short = text_.size() <= 16 || (size.size() <= 18 && decimals >= 4);
    fit_.exactly = is_short || is_exact({DType::f64}) ? fit_.loosely : 0;
    return fit_;
  }

  bool has_nanoseconds() const {
    const std::size_t point = text_.rfind('.');
    return point != std::string_view::npos && point > text_.find(':') &&
           std::min(text_.find_first_not_of(all_digits, point + 1), text_.size()) > point + 7;
  }

  bool try_instants() {
    const bool starts_with_name = gx_letter_at(as_text(text_), 0);
    if (text_.size() < 6 || (starts_with_name && !gx_letter_at(as_text(text_), 2))) return false;
    u8 order = 0;
    if (tries({DType::timestamp})) {
      if (text_.find(':') == std::string_view::npos) tries({DType::date});
      spread(DType::date);
      spread(DType::timestamp);
    } else if (text_.find_first_of("/-.") <= 2 || starts_with_name) {
      order = try_orders();
    }
    if (!fit_.fits({DType::timestamp, order})) return false;
    if (!fit_.fits({DType::date, order}))
      mark(text_.back() != 'Z' && parse({DType::timestamp, order}, loose_, Zones::never) ? Fit::lacks_zone
                                                                                         : Fit::has_zone);
    const bool is_iso = parse_word(DType::timestamp, text_, loose_).has_value();
    mark(Fit::is_local, !is_iso);
    mark(Fit::sorts_as_text, is_iso && (fit_.has(Fit::lacks_zone) || text_.back() == 'Z'));
    mark(Fit::has_nanoseconds, fit_.exactly == 0 && has_nanoseconds());
    return true;
  }

  // Returns one that fits, or else 0.
  u8 try_orders() {
    u8 found = 0;
    for (u8 order = GX_ORDER_DAY_FIRST; order <= GX_ORDER_YEAR_FIRST; ++order) {
      if (!tries({DType::timestamp, order})) continue;
      tries({DType::date, order});
      if (order == GX_ORDER_YEAR_FIRST && found != 0)
        day_if_year_first =
            gx_floor_divide(static_cast<i64>(parse({DType::timestamp, order}, loose_).value_or(0)), GX_MICROS_PER_DAY);
      found = order;
    }
    if (found != 0) fit_.date_mark = text_[text_.find_first_of("/-.")];
    return found;
  }

  bool try_time() {
    if (!gx_digit_at(as_text(text_), 0) || !(tries({DType::time}) || is_long_clock(text_))) return false;
    const bool is_plain = fit_.loosely == 0 || parse_word(DType::time, text_, loose_);
    mark(Fit::is_local, !is_plain);
    mark(Fit::sorts_as_text, is_plain);
    mark(Fit::is_placeholder, fit_.loosely == 0);
    mark(Fit::has_nanoseconds, fit_.loosely != 0 && has_nanoseconds());
    return true;
  }

  void try_numbers() {
    // A comma at either end is more likely of a list.
    if (text_.front() == ',' || text_.back() == ',') return;
    const u32 unit = fit_.unit = unit_of(text_);
    if (unit == 0 && gx_letter_at(as_text(text_), 0)) return;
    for (const u8 marks : {plain_marks, point_marks, comma_marks}) {
      if (tries({DType::f64, marks})) tries({DType::i64, marks});
    }
    if (fit_.loosely == 0) return void(fit_.unit = 0);
    // It is an IP address far more often than billions.
    if (std::ranges::count(text_, '.') == 3 && text_.find(',') == std::string_view::npos) fit_.exactly = 0;
    if (fit_.fits({DType::f64, point_marks}) && fit_.fits({DType::f64, comma_marks})) {
      mark(Fit::has_loose_point, text_.find('.') != std::string_view::npos);
      mark(Fit::has_loose_comma, text_.find(',') != std::string_view::npos);
      mark(Fit::ends_in_zero, text_.back() == '0' && text_.find_first_of(".,") != std::string_view::npos);
    }
    const bool is_digits =
        text_.find_first_not_of(all_digits, text_[0] == '-' || text_[0] == '+' ? 1 : 0) == std::string_view::npos;
    if (is_digits && !fit_.fits({DType::i64, plain_marks})) {
      mark(Fit::is_huge);
      mark(Fit::is_unsigned, parse_word(DType::u64, text_, TypeStrictness::relied_on).has_value());
    }
    const bool is_plain = parse_word(DType::f64, text_, TypeStrictness::declared).has_value();
    const bool is_bare = is_plain && !is_digits && origin_ != Tally::Origin::json_number &&
                         text_.find_first_of("+-.", 1) == std::string_view::npos;
    mark(Fit::has_bare_exponent, is_bare);
    mark(Fit::is_fraction, !is_digits && !is_bare && (is_plain || text_.find('.') != std::string_view::npos));
    mark(Fit::is_local, !is_plain);
    mark(Fit::has_symbols, unit != 0 || text_.front() == '(' || text_.back() == '-');
    mark(Fit::may_be_list, looks_like_list(text_));
    mark(Fit::sorts_as_text, text_.find_first_not_of("0123456789 ") == std::string_view::npos);
  }

  std::string_view given_;
  std::string_view text_;
  TypeStrictness loose_;
  Tally::Origin origin_;
  Fit fit_;
};

// The commonest spellings each fit like one example, so one trial serves for all. Null for any other cell.
const Fit* fit_of_common_spelling(std::string_view text) {
  const auto fit_of = [](std::string_view example) {
    return Fitting(example, TypeStrictness::guessed, Tally::Origin::cell).run();
  };
  constexpr std::string_view some_date = "2024-01-31";
  static const struct {
    Fit whole, negative, fraction, iso_date;
  } known{fit_of("1"), fit_of("-1"), fit_of("0.5"), fit_of(some_date)};
  if (const std::optional<std::size_t> decimals = decimals_of_plain_number(text)) {
    if (*decimals == 0) return text[0] == '-' ? &known.negative : &known.whole;
    // Three decimals may be thousands, and a long fraction may not fit a float.
    return *decimals != 3 && text.size() <= 16 ? &known.fraction : nullptr;
  }
  i64 day = 0;
  const bool is_iso_date =
      text.size() == some_date.size() && text[4] == '-' && text[7] == '-' && gx_parse_date(as_text(text), &day);
  return is_iso_date ? &known.iso_date : nullptr;
}

}  // namespace

u16 Reading::bit() const {
  switch (type) {
    case DType::i64: return 1U << 1 << style;
    case DType::f64: return 1U << 4 << style;
    case DType::date: return 1U << 7 << style;
    case DType::timestamp: return 1U << 11 << style;
    case DType::time: return 1U << 15;
    default: return 1;
  }
}

void Tally::add(std::string_view text, TypeStrictness strictness, Origin origin) {
  const auto count_cell = [&](const Fit& fit) {
    if (!counts_.empty() && counts_[0].first == fit) {
      ++counts_[0].second;
    } else {
      add(fit, 1);
    }
    if (fit.loosely == 0 && !fit.has(Fit::sorts_as_text)) return false;
    least_width_ = std::min<u32>(least_width_, text.size());
    most_width_ = std::max<u32>(most_width_, text.size());
    return true;
  };
  if (const Fit* fit = origin == Origin::cell ? fit_of_common_spelling(text) : nullptr) return void(count_cell(*fit));
  Fitting fitting(text, strictness, origin);
  if (!count_cell(fitting.run()) || !fitting.day_if_year_first) return;
  const GxCivil civil = gx_civil(*fitting.day_if_year_first);
  first_parts |= 1U << civil.year % 100 % 32;
  last_parts |= 1U << civil.day;
}

void Tally::add(Fit fit, u64 cells) {
  const auto place = [&] { return std::ranges::find(counts_, fit, &std::pair<Fit, u64>::first); };
  auto found = place();
  // Past this many kinds, all further currencies count as one.
  if (found == counts_.end() && counts_.size() >= 64 && fit.unit != 0) {
    fit.unit = ~u32{0};
    found = place();
  }
  (found != counts_.end() ? *found : counts_.emplace_back(fit, 0)).second += cells;
}

void Tally::merge(const Tally& other) {
  for (const auto& [fit, cells] : other.counts_) add(fit, cells);
  first_parts |= other.first_parts;
  last_parts |= other.last_parts;
  least_width_ = std::min(least_width_, other.least_width_);
  most_width_ = std::max(most_width_, other.most_width_);
}

void Tally::pack(Packer& to) const {
  for (const u64 number : {u64{first_parts}, u64{last_parts}, u64{least_width_}, u64{most_width_}, u64{counts_.size()}})
    to.number(number);
  for (const auto& [fit, cells] : counts_) {
    for (const u64 number :
         {u64{fit.exactly}, u64{fit.loosely}, u64{fit.traits}, static_cast<u64>(fit.date_mark), u64{fit.unit}, cells})
      to.number(number);
  }
}

void Tally::merge(Unpacker& packed) {
  Tally other;
  for (u32* number : {&other.first_parts, &other.last_parts, &other.least_width_, &other.most_width_})
    *number = static_cast<u32>(packed.number());
  const auto bits = [&] { return static_cast<u16>(packed.number()); };
  for (u64 left = packed.number(); left != 0; --left) {
    const Fit fit{bits(), bits(), bits(), static_cast<char>(bits()), static_cast<u32>(packed.number())};
    other.counts_.emplace_back(fit, packed.number());
  }
  merge(other);
}

u64 Tally::values() const {
  return count([](const Fit&) { return true; });
}
u64 Tally::loosely(Reading reading) const {
  return count([&](const Fit& fit) { return fit.fits(reading); });
}
u64 Tally::with(Fit::Trait trait) const {
  return count([&](const Fit& fit) { return fit.has(trait); });
}
u64 Tally::only(Reading reading, Reading other) const {
  return count([&](const Fit& fit) { return fit.fits(reading) && !fit.fits(other); });
}
bool Tally::is_most(u64 cells) const { return cells != 0 && 2 * cells >= values() - with(Fit::is_placeholder); }

}  // namespace graphynx::csv
