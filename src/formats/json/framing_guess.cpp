#include "formats/json/framing_guess.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "base/errors.hpp"
#include "formats/json/extent.hpp"
#include "formats/json/format.hpp"

namespace graphynx::json {
namespace {

using Framing = JsonLayout::Framing;

// The keys of an object, as far as the sample shows them.
class Outline {
 public:
  struct Array {
    std::string name;
    // Of what follows its bracket.
    std::size_t offset;
    u32 depth;
    bool holds_objects;
  };

  explicit Outline(std::string_view text) : text_(text), rest_(text) { add_object("", 1); }

  std::vector<Array> arrays;
  // At the top: values that are neither an object nor an array, and those that are.
  std::size_t scalars = 0;
  std::size_t containers = 0;

 private:
  bool accept(char mark) {
    rest_ = after_space(rest_);
    if (!rest_.starts_with(mark)) return false;
    rest_ = after_space(rest_.substr(1));
    return true;
  }
  std::optional<std::string_view> take_value() {
    std::optional<std::size_t> size = size_of_value(rest_);
    if (!size) return {};
    if (!is_container() && rest_[0] != '"') size = std::min(*size, rest_.find('}'));
    return std::exchange(rest_, rest_.substr(*size)).substr(0, *size);
  }
  bool is_container() const { return rest_.starts_with('{') || rest_.starts_with('['); }

  // False where the sample ends, or stops making sense.
  bool add_object(const std::string& prefix, u32 depth) {
    for (accept('{'); !accept('}'); accept(',')) {
      const std::optional<std::string_view> key = rest_.starts_with('"') ? take_value() : std::nullopt;
      if (!key || !accept(':')) return false;
      const std::string name = prefix + std::string(key->substr(1, key->size() - 2));
      if (depth == 1) ++(is_container() ? containers : scalars);
      if (rest_.starts_with('['))
        arrays.push_back({name, text_.size() - rest_.size() + 1, depth, after_space(rest_.substr(1)).starts_with('{')});
      if (rest_.starts_with('{') && depth < 8 ? !add_object(name + ".", depth + 1) : !take_value()) return false;
    }
    return true;
  }

  std::string_view text_;
  std::string_view rest_;
};

// A damaged first line must not hide that the others hold a record each.
bool has_record_lines(std::string_view text, char newline) {
  std::size_t lines = 0;
  std::size_t records = 0;
  for (; lines < 100 && !after_space(text).empty(); ++lines) {
    text = after_space(text);
    const std::string_view line = text.substr(0, text.find(newline));
    text.remove_prefix(line.size());
    const std::optional<std::size_t> size = line.starts_with('{') ? size_of_value(line) : std::nullopt;
    const std::string_view after = after_space(line.substr(size.value_or(0)));
    if (lines == 0 && size && (after.starts_with('{') || after.starts_with(','))) return false;
    records += size && after.empty() ? 1 : 0;
  }
  return 2 * records >= lines;
}

std::optional<Outline::Array> array_of_rows(const Outline& outline, const SourceFile& file, const ReadOptions& options,
                                            const std::string& usual_array) {
  std::vector<std::string> names;
  std::vector<Outline::Array> likely;
  for (const Outline::Array& array : outline.arrays) {
    if (array.name == options.records.value_or(usual_array) && !array.name.empty()) return array;
    names.push_back(array.name);
    if (!array.holds_objects || (!likely.empty() && array.depth > likely[0].depth)) continue;
    if (!likely.empty() && array.depth < likely[0].depth) likely.clear();
    likely.push_back(array);
  }
  if (options.records)
    throw DataError(
        fmt::format("{} does not start with an object that has an array {}", file.name(), quote(*options.records)),
        suggest(*options.records, names, "arrays"));
  if (likely.size() == 1) return likely[0];
  if (likely.size() > 1)
    throw DataError(fmt::format("{} is one object, and both {} and {} in it may hold the rows", file.name(),
                                quote(likely[0].name), quote(likely[1].name)),
                    fmt::format("say which: `records: {}`", likely[0].name));
  if (outline.containers <= outline.scalars) return {};
  throw DataError(file.name() + " is one object that has its values by column or by key, and not a list of rows",
                  "write it as rows, in pandas with `orient=\"records\"`, or give `records: .` to read it as one row");
}

}  // namespace

std::string guess_framing(csv::FileHead& head, SourceFile& file, const ReadOptions& options,
                          const std::string& usual_array) {
  const auto pass = [&](std::size_t bytes) {
    file.data_line += std::ranges::count(head.rest().substr(0, bytes), '\n');
    head.advance(bytes);
    file.data_offset = head.position();
  };
  head.skip_lines(options.skip.value_or(0));
  file.lines_skipped_before_data = options.skip.value_or(0);
  file.data_line = head.line();
  pass(0);

  // Enough to see whether the first value is the only one, unless that is too long to be a record.
  std::string_view text;
  bool is_alone = false;
  do {
    text = after_space(head.rest());
    const std::optional<std::size_t> size = size_of_value(text);
    is_alone = !size || after_space(text.substr(*size)).empty();
  } while (is_alone && !text.starts_with('[') && text.size() < options.max_record_bytes && head.grow());

  const std::size_t start = head.rest().size() - text.size();
  const char newline =
      text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos ? '\r' : '\n';
  auto layout = std::make_shared<CsvLayout>();
  layout->dialect = {.newline = newline, .max_record_bytes = options.max_record_bytes};
  file.layout = layout;
  const bool is_named = options.records && options.records != ".";
  const bool has_lines = has_record_lines(text, newline);
  if (text.starts_with('[') && !is_named && (is_alone || !has_lines)) {
    file.json = {Framing::array};
    pass(start + 1);
    return "";
  }
  file.json = {has_lines ? Framing::lines : Framing::values};

  // An object that never closes is more likely a damaged line, if lines of records follow it.
  const bool is_wrapper = is_alone && text.starts_with('{') && (size_of_value(text) || !has_lines || !head.is_all());
  const Format* const named = options.format ? &format_of(*options.format) : format_named_by(file.path);
  if (!is_named && (!is_wrapper || options.records || (has_lines && named == &lines_format()))) return "";
  const std::optional<Outline::Array> array = array_of_rows(Outline(text), file, options, usual_array);
  if (!array) return "";
  file.json = {Framing::array, array->depth};
  pass(start + array->offset);
  return is_named ? "" : array->name;
}

}  // namespace graphynx::json
