#include "backends/cpu/output_builder.hpp"

#include <algorithm>

#include "backends/cpu/columns.hpp"

namespace graphynx::cpu {

OutputBuilder::OutputBuilder(const Program& program, std::size_t output, std::size_t most_bytes)
    : repeats_rows_(program.repeats_rows()), most_bytes_(most_bytes) {
  const Stage& stage = *program.stage;
  columns_.reserve(stage.outputs[output].columns.size());
  for (const ColumnId column : stage.outputs[output].columns) {
    const TensorType& type = stage.graph->columns[column].type;
    const auto passed = program.passed_inputs.find(column);
    const bool is_passed = passed != program.passed_inputs.end();
    columns_.push_back(
        {&type, is_passed ? std::optional(passed->second) : std::nullopt, {type.dtype, type.row_width(), 0}});
    passes_inputs_ = passes_inputs_ || is_passed;
    if (!is_passed)
      computed_row_bytes_ += type.dtype.is_variable() ? sizeof(u64) : type.row_width() * type.dtype.size();
  }
}

void OutputBuilder::start_batch(const Chunk* input, std::size_t rows) {
  input_ = input;
  const std::size_t most_rows = most_bytes_ / computed_row_bytes_ + block_rows;
  for (OutputColumn& column : columns_) column.builder.expect_rows(std::min(rows, most_rows));
}

void OutputBuilder::add_row_numbers(const u32* numbers, const u16* selection, std::size_t count) {
  u32* const added = input_rows_.extend_for_overwrite(count);
  selection != nullptr ? gather(Kind::f32, added, numbers, {selection, count})
                       : void(std::copy_n(numbers, count, added));
  // Unless rows repeat, the columns that pass can be no larger than they came.
  for (const OutputColumn& column : repeats_rows_ ? std::span(columns_) : std::span<OutputColumn>()) {
    if (!column.passed_input) continue;
    const Vector& from = input_->columns[*column.passed_input];
    bytes_ += count * std::max(from.row_bytes(), sizeof(u64));
    for (std::size_t i = 0; from.dtype.is_variable() && i < count; ++i) bytes_ += from.text(added[i]).n;
  }
}

void OutputBuilder::add(std::span<const void* const> arrays, const u16* selection, std::size_t count) {
  if (passes_inputs_) add_row_numbers(static_cast<const u32*>(arrays.back()), selection, count);
  for (OutputColumn& column : columns_) {
    if (column.passed_input) continue;
    const std::size_t before = column.builder.bytes();
    append_block(column.builder, arrays, selection, count);
    bytes_ += column.builder.bytes() - before;
    arrays = arrays.subspan(1 + column.builder.width());
  }
  rows_ += count;
  bytes_ += count;
}

Chunk OutputBuilder::finish() {
  Chunk chunk{{}, rows_};
  chunk.columns.reserve(columns_.size());
  const std::span<const u32> rows = input_rows_.view();
  const bool is_stretch = passes_inputs_ && rows.back() - rows.front() + 1 == rows.size() &&
                          (!repeats_rows_ || std::ranges::adjacent_find(rows) == rows.end());
  for (OutputColumn& column : columns_) {
    if (!column.passed_input) {
      chunk.columns.push_back(column.builder.finish());
      continue;
    }
    const Vector& from = input_->columns[*column.passed_input];
    // A short slice would keep all of its batch alive.
    const bool shares = is_stretch && (2 * rows_ >= from.rows || from.keeper != Keeper::engine);
    chunk.columns.push_back(shares ? from.slice(rows.front(), rows_) : take(from, rows));
    chunk.columns.back().dtype = column.type->dtype;
  }
  input_rows_.clear();
  rows_ = bytes_ = 0;
  return chunk;
}

}  // namespace graphynx::cpu
