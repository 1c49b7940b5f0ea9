#include "backends/webgpu/returned_batch.hpp"

#include <algorithm>

namespace graphynx::webgpu {
namespace {

using Place = Generated::Source::Place;

template <class Test>
std::vector<u32> rows_where(std::span<const u32> left_at, const Test& test) {
  std::vector<u32> rows;
  for (u32 row = 0; row < left_at.size(); ++row) {
    if (test(left_at[row])) rows.push_back(row);
  }
  return rows;
}

}  // namespace

std::vector<u32> ReturnedBatch::rows_at(const Generated::Event& event) const {
  return rows_where(lane(event.branch_lane), [&](u32 left_at) { return left_at > event.at; });
}

std::vector<u32> ReturnedBatch::rows_leaving(const Generated::Event& event) const {
  return rows_where(lane(event.branch_lane), [&](u32 left_at) { return left_at == event.at; });
}

u64 ReturnedBatch::rows_counted(const Generated::Event& count) const {
  if (count.sources.empty())
    return std::ranges::count_if(lane(count.branch_lane), [&](u32 left_at) { return left_at > count.at; });
  const std::vector<u32> rows = rows_at(count);
  std::vector<u64> flags(rows.size());
  if (!rows.empty()) fetch_words(count.sources[0], rows, flags.data());
  return rows.size() - std::ranges::count(flags, 0);
}

void ReturnedBatch::fetch_words(const Generated::Source& source, std::span<const u32> rows, u64* words) const {
  if (source.place == Place::constant) {
    std::fill_n(words, rows.size(), program.code[source.index].constant.word);
  } else if (source.place == Place::lanes) {
    const std::span<const u32> low = lane(source.index);
    const std::span<const u32> high = lane(source.index + lanes_for(source.kind) - 1);
    const u32 high_mask = lanes_for(source.kind) == 2 ? ~u32{0} : 0;
    std::ranges::transform(rows, words, [&](u32 row) { return pair(high[row] & high_mask, low[row]); });
  } else if (const Column& column = slice.table.columns[source.index]; source.place == Place::input_valid) {
    std::ranges::transform(rows, words, [&](u32 row) { return column.valid[slice.first + row]; });
  } else {
    std::vector<u64> all(rows.back() + 1 - rows.front());
    load_words(column, (slice.first + rows.front()) * column.width + source.element, column.width, all.size(),
               all.data());
    std::ranges::transform(rows, words, [&](u32 row) { return all[row - rows.front()]; });
  }
}

std::string_view ReturnedBatch::text_of(const Generated::Source& source, u32 row) const {
  if (source.place == Place::constant) return program.code[source.index].constant.text;
  if (source.place == Place::input_values) return slice.table.columns[source.index].text(slice.first + row);
  constexpr u32 in_tables = u32{1} << 31;
  const u32 start = lane(source.index)[row];
  const void* bytes = start >= in_tables ? static_cast<const void*>(tables.data()) : input.data();
  return {static_cast<const char*>(bytes) + start % in_tables, lane(source.index + 1)[row]};
}

Table ReturnedBatch::table_of(const Generated::Event& emit) const {
  const std::vector<u32> rows = rows_at(emit);
  Table table = program.stage->empty_table(program.stage->outputs[program.code[emit.at].detail].columns);
  table.rows = rows.size();
  if (rows.empty()) return table;
  std::vector<u64> words(rows.size());
  auto source = emit.sources.begin();
  for (Column& column : table.columns) {
    fetch_words(*source++, rows, words.data());
    if (column.dtype.is_variable()) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        column.append_text(words[i] != 0 ? text_of(*source, rows[i]) : "", words[i] != 0);
      ++source;
      continue;
    }
    column.resize(rows.size());
    std::ranges::copy(words, column.valid.begin());
    for (std::size_t element = 0; element < column.width; ++element) {
      fetch_words(*source++, rows, words.data());
      store_words(column, element, column.width, rows.size(), words.data());
    }
  }
  return table;
}

BadRow ReturnedBatch::bad_row(const Generated::Event& check, u32 row) const {
  std::vector<Scalar> values;
  for (const Generated::Source& source : check.sources) {
    Scalar& value = values.emplace_back();
    if (source.kind == Kind::text) {
      value.text = text_of(source, row);
    } else {
      fetch_words(source, {&row, 1}, &value.word);
    }
  }
  return program.faults[program.code[check.at].detail].bad_row(values[0].word, std::span(values).subspan(1));
}

}  // namespace graphynx::webgpu
