#include "formats/csv/values.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <graphynx/file_options.hpp>

#include "core/portable.hpp"

namespace graphynx::csv {
namespace {

static_assert(static_cast<int>(DateOrder::day_first) == GX_ORDER_DAY_FIRST &&
              static_cast<int>(DateOrder::month_first) == GX_ORDER_MONTH_FIRST &&
              static_cast<int>(DateOrder::year_first) == GX_ORDER_YEAR_FIRST);

constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view narrow_space = "\u202F";
constexpr std::size_t longest_respelt = 400;

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits =
      text.substr(0, std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

bool take_currency(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const u8*>(text.data()), static_cast<utf8proc_ssize_t>(text.size()), &code);
  if (size <= 0 || utf8proc_category(code) != UTF8PROC_CATEGORY_SC) return false;
  text = without_padding(text.substr(size));
  return true;
}

// Writes a number again as a program would.
class Respelling {
 public:
  Respelling(std::string_view text, Latitude latitude, Marks marks) : rest_(text), latitude_(latitude), marks_(marks) {}

  std::optional<std::string> run() && {
    const bool takes_symbols = latitude_ == Latitude::declared;
    // Accountants put a loss in brackets.
    if (takes_symbols && rest_.ends_with(')') && take(rest_, "(")) {
      rest_.remove_suffix(1);
      made_ = "-";
    }
    take_sign();
    const bool has_currency = takes_symbols && take_currency(rest_);
    take_sign();
    if (!take_whole_part()) return {};
    if (take(rest_, marks_ == Marks::comma ? "," : ".")) made_.append(".").append(take_digits(rest_));
    if (rest_.starts_with('e') || rest_.starts_with('E')) return made_.append(rest_);
    rest_ = without_padding(rest_);
    if (takes_symbols && !has_currency && !take_currency(rest_) && take(rest_, "%")) made_ += "e-2";
    return rest_.empty() ? std::optional(std::move(made_)) : std::nullopt;
  }

 private:
  void take_sign() {
    if (made_.empty() && (take(rest_, "-") || take(rest_, "\u2212"))) made_ = "-";
    if (made_.empty() && take(rest_, "+")) made_ = "+";
  }

  // Plain spaces are in telephone numbers too, so they alone do not make a column numbers.
  std::string_view group_mark() const {
    const bool takes_spaces = marks_ == Marks::comma || latitude_ != Latitude::guessed;
    for (const std::string_view mark : std::initializer_list<std::string_view>{
             marks_ == Marks::comma ? "." : (marks_ == Marks::point ? "," : "'"), takes_spaces ? " " : "'", "'",
             "\u2019", no_break_space, narrow_space}) {
      if (rest_.starts_with(mark) && gx_digit_at(as_text(rest_), mark.size())) return mark;
    }
    return {};
  }

  // Groups have three digits. In India all but the last have two.
  bool take_whole_part() {
    const std::string_view first = take_digits(rest_);
    made_ += first;
    const std::string_view mark = group_mark();
    if (mark.empty()) return true;
    if (first.empty() || first.size() > 3 || first[0] == '0') return false;
    std::size_t usual = 0;
    while (true) {
      rest_.remove_prefix(mark.size());
      const std::string_view group = take_digits(rest_);
      made_ += group;
      if (group_mark() != mark) return group.size() == 3;
      if (usual == 0) usual = mark == "," && first.size() < 3 && group.size() == 2 ? 2 : 3;
      if (group.size() != usual) return false;
    }
  }

  std::string_view rest_;
  Latitude latitude_;
  Marks marks_;
  std::string made_;
};

std::optional<u64> parse_number(const DType& type, std::string_view text, Latitude latitude, Marks marks) {
  if (marks != Marks::comma || text.find('.') == std::string_view::npos) {
    if (const std::optional<u64> word = parse_word(type, text, latitude)) return word;
  }
  const std::optional<std::string> plain =
      text.size() <= longest_respelt ? Respelling(text, latitude, marks).run() : std::nullopt;
  return plain ? parse_word(type, *plain, latitude) : std::nullopt;
}

}  // namespace

std::string_view without_padding(std::string_view text) {
  while (true) {
    text = as_view(gx_strip_blanks(as_text(text)));
    if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else if (!take(text, no_break_space) && !take(text, narrow_space)) {
      return text;
    }
  }
}

std::optional<u64> parse_cell(const DType& type, std::string_view text, Latitude latitude, const CellStyle& style) {
  text = without_padding(text);
  if (type.is_number()) return parse_number(type, text, latitude, style.marks);
  const std::optional<u64> word = parse_word(type, text, latitude);
  if (word || !type.is_temporal()) return word;
  i64 value = 0;
  return gx_parse_local_instant(as_text(text), type == DType::timestamp, style.order, static_cast<u32>(latitude),
                                &value)
             ? std::optional<u64>(value)
             : std::nullopt;
}

bool fits_some_style(const DType& type, std::string_view text, Latitude latitude) {
  return parse_cell(type, text, latitude, {Marks::point, GX_ORDER_DAY_FIRST}) ||
         parse_cell(type, text, latitude, {Marks::comma, GX_ORDER_MONTH_FIRST});
}

}  // namespace graphynx::csv
