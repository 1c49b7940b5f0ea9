#include "jobs/verify/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "columns/value_text.hpp"

namespace graphynx::verification {
namespace {

constexpr double unequal = std::numeric_limits<double>::infinity();

double distance(const DType& type, u64 first, u64 second) {
  if (first == second || !type.is_float()) return first == second ? 0 : unequal;
  const double a = float_of_word(type, first);
  const double b = float_of_word(type, second);
  if (std::isnan(a) && std::isnan(b)) return 0;
  if (!std::isfinite(a) || !std::isfinite(b)) return unequal;
  const double scale = std::max({1.0, std::abs(a), std::abs(b)});
  return std::abs(a / scale - b / scale);
}

// With the element at which it is largest.
std::pair<double, std::size_t> distance(const Column& first, std::size_t at, const Column& second, std::size_t row) {
  if (first.valid[at] == 0 || second.valid[row] == 0) return {first.valid[at] == second.valid[row] ? 0 : unequal, 0};
  if (first.dtype.is_variable()) return {first.text(at) == second.text(row) ? 0 : unequal, 0};
  std::pair<double, std::size_t> most{0, 0};
  for (std::size_t i = 0; i < first.width; ++i) {
    const double each =
        distance(first.dtype, load_word(first, at * first.width + i), load_word(second, row * first.width + i));
    if (each > most.first) most = {each, i};
  }
  return most;
}

std::string shown(const Column& column, std::size_t row, std::size_t element) {
  if (column.valid[row] == 0) return "null";
  if (column.width == 1) return describe(column, row);
  return fmt::format("{} in element {}", describe(column.dtype, {load_word(column, row * column.width + element)}),
                     element + 1);
}

u64 origin_at(const Table& rows, std::size_t row) { return rows.columns.back().data_as<u64>()[row]; }

}  // namespace

void Comparison::keep(Chunk rows) {
  if (!kept_) kept_ = std::make_unique<RowStore>(rows, SpillSettings{.most_held_bytes = std::size_t{64} << 20});
  kept_->add({kept_->size()}, std::move(rows));
}

bool Comparison::has_next() {
  for (; kept_ && used_ == part_.rows && next_part_ < kept_->size(); used_ = 0)
    part_ = to_table(kept_->take(next_part_++));
  return used_ < part_.rows;
}

// Later rows can no longer be paired.
void Comparison::part_at(u64 origin, bool is_in_first) {
  has_parted_ = true;
  if (!first_difference) first_difference = {origin, {}, is_in_first ? "a row" : "", is_in_first ? "" : "a row"};
}

void Comparison::compare_row(const Table& rows, std::size_t row) {
  for (std::size_t i = 0; i < largest.size(); ++i) {
    const Column& column = rows.columns[i];
    const auto [size, element] = distance(part_.columns[i], used_, column, row);
    largest[i] = std::max(largest[i], size);
    const double last_bit = column.dtype == DType::f16 ? 0x1p-10 : (column.dtype == DType::bf16 ? 0x1p-7 : 0);
    if (size > std::max(tolerance_, last_bit) && !first_difference)
      first_difference = {origin_at(rows, row), i, shown(part_.columns[i], used_, element),
                          shown(column, row, element)};
  }
}

void Comparison::compare(const Table& rows) {
  for (std::size_t row = 0; row < rows.rows && !has_parted_; ++row, ++used_, ++rows_compared) {
    const u64 origin = origin_at(rows, row);
    if (!has_next()) return part_at(origin, false);
    if (const u64 kept = origin_at(part_, used_); kept != origin) return part_at(std::min(kept, origin), kept < origin);
    compare_row(rows, row);
  }
}

void Comparison::finish() {
  if (!has_parted_ && has_next()) part_at(origin_at(part_, used_), true);
}

}  // namespace graphynx::verification
