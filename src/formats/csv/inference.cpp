#include "formats/csv/inference.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "core/errors.hpp"
#include "core/portable.hpp"
#include "core/threads.hpp"
#include "formats/csv/piece_reader.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t as_bool = 0;
constexpr std::size_t as_i64 = 1;
constexpr std::size_t as_f64 = 2;
constexpr std::size_t as_date = 3;
constexpr std::size_t as_timestamp = 4;

// The points in a short number of digits alone, which needs no closer look. Empty for all else.
std::optional<int> points_of_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || text.front() == '.' || text.back() == '.') return {};
  if (text[0] == '0' && text.size() > 1 && text[1] != '.') return {};
  int points = 0;
  for (const char c : text) {
    if ((c < '0' || c > '9') && (c != '.' || ++points > 1)) return {};
  }
  return text.size() <= (points == 0 ? 15 : 40) ? std::optional(points) : std::nullopt;
}

void add_piece(const Piece& piece, TypeCensus& census) {
  std::vector<Cell> cells;
  auto odd = piece.odd.begin();
  for (std::size_t at = 0; at < piece.bytes.size();) {
    const bool is_odd = odd != piece.odd.end() && odd->offset == at;
    if (is_odd && odd->is_unclosed) {
      at += odd->size;
    } else {
      at += scan_record(piece.text().substr(at), true, piece.source->dialect, &cells).size;
      census.add_record(cells);
    }
    if (is_odd) ++odd;
  }
}

}  // namespace

TypeCensus::Fit TypeCensus::fit_of(std::string_view text) {
  text = as_view(gx_strip_blanks(as_text(text)));
  if (const std::optional<int> points = points_of_plain_number(text)) {
    const u8 bits = 1U << as_f64 | (*points == 0 ? 1U << as_i64 : 0);
    return {bits, bits};
  }
  Fit fit;
  const auto tries = [&](std::size_t candidate) {
    const bool is_exact = parse_word(candidates.at(candidate), text, Latitude::guessed).has_value();
    const bool fits = is_exact || parse_word(candidates.at(candidate), text, Latitude::relied_on);
    fit.exactly |= (is_exact ? 1U : 0U) << candidate;
    fit.loosely |= (fits ? 1U : 0U) << candidate;
    return fits;
  };
  if (text.size() >= 10 && text[4] == '-' && text[7] == '-') {
    if (text.size() == 10) tries(as_date);
    tries(as_timestamp);
  } else if (text[0] > '9') {
    // The words of bools and floats: true, false, inf, infinity and nan.
    const char first = static_cast<char>(text[0] | 0x20);
    if (first == 't' || first == 'f') tries(as_bool);
    if (first == 'i' || (first == 'n' && text.size() == 3)) tries(as_f64);
  } else {
    const bool is_integer = text.find_first_not_of("0123456789", 1) == std::string_view::npos;
    fit.is_huge = tries(as_f64) && is_integer && !tries(as_i64);
    fit.is_unsigned = fit.is_huge && parse_word(DType::u64, text, Latitude::relied_on);
  }
  return fit;
}

void TypeCensus::add_record(const std::vector<Cell>& cells) {
  if (cells.size() != tallies_.size()) return;
  ++records_;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (source_.columns[i].latitude == Latitude::declared || is_null(cells[i], false, source_.dialect)) continue;
    const Fit fit = fit_of(cells[i].content);
    Tally& tally = tallies_[i];
    ++tally.values;
    tally.huge_integers += fit.is_huge ? 1 : 0;
    tally.unsigned_integers += fit.is_unsigned ? 1 : 0;
    for (std::size_t candidate = 0; candidate < candidates.size(); ++candidate) {
      tally.exactly[candidate] += fit.exactly >> candidate & 1;
      tally.loosely[candidate] += fit.loosely >> candidate & 1;
    }
  }
}

void TypeCensus::merge(const TypeCensus& other) {
  records_ += other.records_;
  for (std::size_t i = 0; i < tallies_.size(); ++i) {
    tallies_[i].values += other.tallies_[i].values;
    tallies_[i].huge_integers += other.tallies_[i].huge_integers;
    tallies_[i].unsigned_integers += other.tallies_[i].unsigned_integers;
    for (std::size_t candidate = 0; candidate < candidates.size(); ++candidate) {
      tallies_[i].exactly.at(candidate) += other.tallies_[i].exactly.at(candidate);
      tallies_[i].loosely.at(candidate) += other.tallies_[i].loosely.at(candidate);
    }
  }
}

void TypeCensus::guess(const Tally& tally, SourceColumn& column) {
  column = {column.name, DType::text};
  if (tally.values == 0) {
    column.type = DType::i64;
    column.alternatives = {DType::text, DType::timestamp, DType::boolean};
    return;
  }
  if (const auto* all = std::ranges::find(tally.exactly, tally.values); all != tally.exactly.end()) {
    column.type = candidates.at(all - tally.exactly.begin());
    return;
  }
  // The first of equals is the narrower type.
  const auto most = static_cast<std::size_t>(std::ranges::max_element(tally.loosely) - tally.loosely.begin());
  if (2 * tally.loosely.at(most) < tally.values) return;
  // Identifiers are never rounded: an f64 would make different ones equal.
  if (most == as_f64 && tally.loosely[as_f64] == tally.loosely[as_i64] + tally.huge_integers) {
    column.alternatives = {tally.unsigned_integers != 0 ? DType::u64 : DType::i64};
    return;
  }
  column.alternatives = {candidates.at(most)};
  column.is_dirty = tally.exactly.at(most) == tally.loosely.at(most);
}

std::vector<SourceColumn> TypeCensus::columns() const {
  std::vector<SourceColumn> columns = source_.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].latitude == Latitude::declared) continue;
    guess(tallies_[i], columns[i]);
    columns[i].filled_share = static_cast<double>(tallies_[i].values) / static_cast<double>(std::max<u64>(records_, 1));
  }
  return columns;
}

Source settle_types(const Source& source, unsigned threads, const std::stop_token& stop) {
  PieceReader reader(source, std::size_t{1} << 20, 0);
  std::vector<TypeCensus> counts(threads, TypeCensus(source));
  on_threads(threads, [&](unsigned thread) {
    Buffer<char> buffer;
    const auto staging = [&](std::size_t bytes) { return std::span(buffer.reserve(bytes), bytes); };
    Piece piece;
    for (u64 sequence = 0; reader.next(piece, sequence, staging);) {
      if (stop.stop_requested()) throw Cancelled("the run was cancelled");
      add_piece(piece, counts[thread]);
    }
  });
  for (unsigned thread = 1; thread < threads; ++thread) counts[0].merge(counts[thread]);
  Source settled = source;
  settled.columns = counts[0].columns();
  settled.is_settled = true;
  return settled;
}

}  // namespace graphynx::csv
