#include "formats/csv/inference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/portable.hpp"
#include "core/stopping.hpp"
#include "core/threads.hpp"
#include "formats/csv/piece_reader.hpp"

namespace graphynx::csv {
namespace {

constexpr Reading day{DType::timestamp, GX_ORDER_DAY_FIRST};
constexpr Reading month{DType::timestamp, GX_ORDER_MONTH_FIRST};
constexpr Reading with_point{DType::f64, static_cast<u8>(Marks::point)};
constexpr Reading with_comma{DType::f64, static_cast<u8>(Marks::comma)};

// The marks that a column's own cells call for, if it is mostly numbers.
std::optional<Marks> marks_shown_by(const Tally& tally) {
  const u64 points = tally.loosely(with_point);
  const u64 commas = tally.loosely(with_comma);
  if (points == commas || 2 * std::max(points, commas) < tally.values()) return {};
  return points > commas ? Marks::point : Marks::comma;
}

// Fractions would not all have three digits, next to numbers with none.
bool suggests_thousands(const Tally& tally, Tally::Trait mark) {
  return tally.with(mark) >= 10 && tally.loosely(with_point) >= tally.with(mark) + 3 && !marks_shown_by(tally);
}

class Inference {
 public:
  explicit Inference(const Census& census)
      : census_(census), delimiter_(census.source.files[0].layout->dialect.delimiter) {
    bool has_points = false;
    bool has_commas = false;
    for (const Tally& tally : census.tallies) {
      has_points = has_points || marks_shown_by(tally) == Marks::point;
      has_commas = has_commas || marks_shown_by(tally) == Marks::comma;
    }
    // Where commas part the fields, a quoted `1,2` may well be a list.
    if (has_points != has_commas && (has_points || delimiter_ != ','))
      marks_of_file_ = has_points ? Marks::point : Marks::comma;
    if (has_points || has_commas) return;
    const auto any_suggests = [&](Tally::Trait mark) {
      return std::ranges::any_of(census.tallies, [&](const Tally& tally) { return suggests_thousands(tally, mark); });
    };
    if (any_suggests(Tally::has_loose_comma)) likely_marks_ = Marks::point;
    if (any_suggests(Tally::has_loose_point) && delimiter_ == ';') likely_marks_ = Marks::comma;
  }

  SourceColumn column(std::size_t index) const {
    const Tally& tally = census_.tallies[index];
    const SourceColumn& given = census_.source.columns[index];
    SourceColumn column{given.name, given.type, given.latitude};
    column.given_marks = given.given_marks;
    column.given_order = given.given_order;
    column.is_fixed = given.is_fixed;
    if (given.is_fixed) column.refusal = given.refusal;
    column.width = given.width;
    if (column.width != 1 && column.refusal.empty())
      column.refusal = fmt::format("the column {} is {}, and only Parquet, Arrow and npy hold tensors",
                                   quote(column.name), column.column_type().to_string());
    const bool is_declared = given.latitude == Latitude::declared;
    const bool has_dates = tally.values() != 0 && 2 * (tally.loosely(day) + tally.only(month, day)) >= tally.values();
    column.style = {given.given_marks.value_or(Marks::plain), given.given_order};
    if (is_declared ? given.type.is_temporal() : has_dates) {
      choose_order(tally, column);
    } else if (!is_declared || given.type.is_number()) {
      choose_marks(tally, column);
    }
    if (is_declared) return column;
    choose_type(tally, column);
    if (!has_dates) {
      qualify_note_on_marks(column);
      note_possible_lists(column);
    }
    column.filled_share = static_cast<double>(tally.values()) / static_cast<double>(std::max<u64>(census_.records, 1));
    return column;
  }

 private:
  void choose_marks(const Tally& tally, SourceColumn& column) const {
    const std::optional<Marks> own = column.given_marks ? column.given_marks : marks_shown_by(tally);
    column.style.marks = own.value_or(marks_of_file_.value_or(Marks::plain));
    column.style.is_sure = own.has_value();
    column.has_thousands = tally.only(with_point, {DType::f64}) != 0;
    if (own || marks_of_file_ || 2 * tally.loosely(with_point) < tally.values()) return;
    const std::string remedy = fmt::format("`decimal: {{{}: \",\"}}`", column.name);
    if (likely_marks_ == Marks::comma) {
      column.style.marks = Marks::comma;
      if (tally.with(Tally::has_loose_point) != 0)
        column.note = fmt::format(
            "the points in {} were taken to mark thousands; if they are decimal points, give `decimal: \".\"`",
            quote(column.name));
    } else if (tally.with(Tally::has_loose_comma) == 0) {
      if (tally.with(Tally::has_loose_point) != 0 && delimiter_ == ';')
        column.note = fmt::format("the points in {} were taken for decimal points; if they mark thousands, give {}",
                                  quote(column.name), remedy);
    } else if (delimiter_ == ',' || likely_marks_) {
      column.style.marks = Marks::point;
      column.note = fmt::format("the commas in {} were taken to mark thousands; if they are decimal commas, give {}",
                                quote(column.name), remedy);
    } else {
      column.is_ambiguous = true;
      column.note = fmt::format(
          "the commas in {} may be decimal commas or mark thousands; to read it as numbers, give {} or \".\"",
          quote(column.name), remedy);
    }
  }

  static void qualify_note_on_marks(SourceColumn& column) {
    if (column.type == DType::text && !column.is_ambiguous && !column.note.empty())
      column.note =
          "some cells are no numbers, so the column is text unless it is used as numbers; then " + column.note;
  }

  // Lists such as `1,2` and `101,102,103` look like numbers, and so do telephone numbers with points.
  void note_possible_lists(SourceColumn& column) const {
    if (!column.type.is_number() || delimiter_ != ',' || column.given_marks || !column.note.empty()) return;
    const bool has_decimal_commas = column.style.marks == Marks::comma;
    if (column.style.is_sure && (has_decimal_commas || (column.has_thousands && column.type.is_integer())))
      column.note =
          fmt::format("{} was read as numbers such as {}; if it holds lists or codes, give `types: {{{}: text}}`",
                      quote(column.name), has_decimal_commas ? "1.204,5" : "1,204,500", column.name);
  }

  // A few cells of the other order are dirt. With more, no cell that fits both can be trusted.
  static void choose_order(const Tally& tally, SourceColumn& column) {
    column.style.is_sure = column.given_order != 0;
    if (column.style.is_sure) return;

    const u64 days = tally.only(day, month);
    const u64 months = tally.only(month, day);
    if (std::max(days, months) > 50 * std::min(days, months)) {
      column.style = {column.style.marks, days > months ? day.style : month.style, true};
    } else if (2 * tally.loosely({DType::timestamp}) < tally.values() ||
               (tally.only(day, {DType::timestamp}) != 0 && days + months == 0)) {
      column.is_ambiguous = tally.loosely(day) + months != 0;
      column.note =
          !column.is_ambiguous
              ? ""
              : fmt::format(
                    "the dates in {0} {1}; to read them as dates, give `date_order: {{{2}: day_first}}` or month_first",
                    quote(column.name),
                    days != 0 ? "have the day first in some rows and the month in others"
                              : "may have the day or the month first",
                    column.name);
    }
  }

  static void choose_type(const Tally& tally, SourceColumn& column) {
    column.type = DType::text;
    column.latitude = Latitude::guessed;
    const u64 values = tally.values();
    if (values == 0) {
      column.type = DType::i64;
      column.alternatives = {DType::text, DType::timestamp, DType::boolean};
      return;
    }
    if (column.is_ambiguous) return;
    const auto marks = static_cast<u8>(column.style.marks);
    const Reading integers{DType::i64, marks};
    // From the narrowest.
    const Reading readings[] = {{DType::boolean},
                                integers,
                                {DType::f64, marks},
                                {DType::date, column.style.order},
                                {DType::timestamp, column.style.order}};
    for (const Reading& reading : readings) {
      if (tally.exactly(reading) == values) return void(column.type = reading.type);
    }
    const Reading most = std::ranges::max(readings, {}, [&](const Reading& reading) { return tally.loosely(reading); });
    if (2 * tally.loosely(most) < values) return;
    // Identifiers are never rounded: an f64 would make different ones equal.
    if (most.type == DType::f64 && tally.loosely(most) == tally.loosely(integers) + tally.with(Tally::is_huge)) {
      column.alternatives = {tally.with(Tally::is_unsigned) != 0 ? DType::u64 : DType::i64};
      return;
    }
    column.alternatives = {most.type};
    column.is_dirty = tally.exactly(most) == tally.loosely(most);
    if (DType(most.type).is_temporal() && tally.exactly(most) == 0)
      column.note = fmt::format(
          "{} looks like dates, but a year may lack its century or the like; declared or used as a {}, it is read as "
          "one, with years from 1969 to 2068",
          quote(column.name), DType(most.type).name());
  }

  const Census& census_;
  char delimiter_;
  // What the columns that tell agree on.
  std::optional<Marks> marks_of_file_;
  // Where none tells for certain.
  std::optional<Marks> likely_marks_;
};

void add_piece(const Piece& piece, Census& census) {
  std::vector<Cell> cells;
  auto odd = piece.odd.begin();
  for (std::size_t at = 0; at < piece.bytes.size();) {
    const bool is_odd = odd != piece.odd.end() && odd->offset == at;
    if (is_odd && odd->is_unclosed) {
      at += odd->size;
    } else {
      const std::string_view rest = piece.text().substr(at);
      at += scan_record(rest, true, piece.dialect(), &cells).size;
      census.add_record(*piece.file, rest, cells);
    }
    if (is_odd) ++odd;
  }
}

struct Survey {
  Census cells;
  // By file.
  std::map<std::size_t, ByteCensus> bytes = {};
};

Survey survey(const Source& source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  PieceReader reader(source, std::size_t{1} << 20, 0, range);
  std::vector<Survey> parts(threads, {Census(source)});
  const bool counts_cells = std::ranges::any_of(source.columns, has_open_spelling);
  on_threads(threads, [&](unsigned thread) {
    Buffer<char> buffer;
    const auto staging = [&](std::size_t bytes) { return std::span(buffer.reserve(bytes), bytes); };
    Piece piece;
    for (u64 sequence = 0; reader.next(piece, sequence, staging);) {
      throw_if_stopped(stop);
      if (counts_cells) add_piece(piece, parts[thread].cells);
      if (piece.file->is_encoding_open && piece.may_have_non_ascii)
        parts[thread].bytes[piece.file - source.files.data()].add(piece.text());
    }
  });
  for (const Survey& part : std::span(parts).subspan(1)) {
    parts[0].cells.merge(part.cells);
    for (const auto& [file, bytes] : part.bytes) parts[0].bytes[file].merge(bytes);
  }
  return std::move(parts[0]);
}

}  // namespace

std::vector<SourceColumn> infer_columns(const Census& census) {
  const Inference inference(census);
  std::vector<SourceColumn> columns;
  columns.reserve(census.tallies.size());
  for (std::size_t i = 0; i < census.tallies.size(); ++i) columns.push_back(inference.column(i));
  return columns;
}

std::string survey_files(Source source, const FileRange& range, unsigned threads, const std::stop_token& stop) {
  const Survey found = survey(source, range, threads, stop);
  Packer packed;
  packed.number(found.bytes.size());
  bool is_recoded = false;
  for (const auto& [index, bytes] : found.bytes) {
    SourceFile& file = source.files[index];
    file.encoding = bytes.encoding(file.name());
    is_recoded = is_recoded || !file.encoding.empty();
    packed.number(index);
    packed.array(file.encoding);
  }
  for (SourceFile& file : source.files) file.is_encoding_open = false;
  // Its numbers may hold no-break spaces and currency signs.
  const Census cells = is_recoded ? survey(source, range, threads, stop).cells : found.cells;
  packed.number(cells.records);
  for (const Tally& tally : cells.tallies) tally.pack(packed);
  return std::move(packed.bytes);
}

Source settle_types(Source source, std::span<const std::string> surveys) {
  Census cells(source);
  for (const std::string& bytes : surveys) {
    Unpacker packed(bytes);
    for (u64 left = packed.number(); left != 0; --left) {
      SourceFile& file = source.files.at(packed.number());
      file.encoding = packed.text();
    }
    cells.records += packed.number();
    for (Tally& tally : cells.tallies) tally.merge(packed);
  }
  for (SourceFile& file : source.files) file.is_encoding_open = false;
  source.columns = infer_columns(cells);
  source.is_settled = true;
  return source;
}

bool may_change(const Source& source, const SourceColumn& column) {
  if (source.is_settled || !source.can_reread()) return false;
  if (column.is_ambiguous || std::ranges::any_of(source.files, &SourceFile::is_encoding_open)) return true;
  return column.type != DType::text && has_open_spelling(column) &&
         (column.latitude != Latitude::declared || !column.style.is_sure);
}

}  // namespace graphynx::csv
