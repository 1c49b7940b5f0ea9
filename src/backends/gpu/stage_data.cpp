#include "backends/gpu/stage_data.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "base/errors.hpp"
#include "columns/cells.hpp"
#include "columns/value_text.hpp"
#include "formats/csv/slow_path.hpp"
#include "models/ops/forest.hpp"

namespace graphynx::gpu {
namespace {

std::vector<u64> make_case_table() {
  constexpr u32 end_of_cased_codes = 0x20000;
  std::vector<u64> cases;
  for (u32 code = 0x80; code < end_of_cased_codes; ++code) {
    const u64 upper = gx_change_code_case(nullptr, code, true);
    const u64 lower = gx_change_code_case(nullptr, code, false);
    if (upper != code || lower != code) cases.push_back(u64{code} << 42 | upper << 21 | lower);
  }
  return cases;
}

}  // namespace

// Room for a word from each instruction, and for the descriptions of tables and layers.
StageData::StageData(const Program& program)
    : parameter_room_(GX_FIXED_PARAMETERS + program.code.size() + 5 * program.tables.size() +
                      6 * program.forests.size()) {
  for (const Layer& layer : program.layers) parameter_room_ += 2 + layer.lookups.size();
  bytes_.extend(parameter_room_ * sizeof(u64));
}

u64 StageData::add_bytes(const void* data, std::size_t size) {
  const std::size_t offset = round_up(bytes_.size(), 16);
  bytes_.extend(offset + size - bytes_.size());
  std::copy_n(static_cast<const u8*>(data), size, &bytes_[offset]);
  return offset;
}

void StageData::set_parameter(std::size_t index, u64 word) {
  ensure(index < parameter_room_, "a stage has more parameters than room");
  std::memcpy(&bytes_[index * sizeof word], &word, sizeof word);
}

std::size_t StageData::add_parameters(std::initializer_list<u64> words) {
  for (const u64 word : words) set_parameter(parameter_count_++, word);
  return parameter_count_ - words.size();
}

std::size_t StageData::add_lookup(const LookupTable& table) {
  const KeyIndex& index = table.index();
  return add_parameters(
      {add(index.slots()), index.slot_shift(), add(index.entries()), add(index.bytes()), add(table.rows())});
}

std::size_t StageData::add_forest(const Forest& forest) {
  return add_parameters({add(forest.words), add_bytes(forest.leaves.data(), forest.leaves.byte_size()),
                         add(forest.edges), add(forest.edge_starts), forest.tree_count, forest.column_bits});
}

std::vector<u64> StageData::add_read(const Read& read) {
  const auto& powers = fast_float::powers::power_of_five_128;
  static_assert(fast_float::powers::smallest_power_of_five == -342 && fast_float::powers::largest_power_of_five == 308);
  const u64 powers_at = add_bytes(powers, sizeof powers);
  std::vector<u64> descriptions;
  const SourceFile* last = nullptr;
  for (const SourceFile& file : read.source->files) {
    const bool is_alike = last != nullptr && last->layout == file.layout && last->styles == file.styles &&
                          last->folder_values == file.folder_values;
    descriptions.push_back(is_alike ? descriptions.back() : add_file(read, file, powers_at));
    last = &file;
  }
  return descriptions;
}

u64 StageData::add_file(const Read& read, const SourceFile& file, u64 powers_at) {
  const CsvLayout& layout = *file.layout;
  const CsvDialect& dialect = layout.dialect;
  std::vector<u64> words(GX_READ_WORDS);
  words[GX_READ_DELIMITER] = static_cast<u8>(dialect.delimiter);
  words[GX_READ_QUOTE] = static_cast<u8>(dialect.quote);
  words[GX_READ_NEWLINE] = static_cast<u8>(dialect.newline);
  words[GX_READ_FIELDS] = layout.fields;
  words[GX_READ_NAMED_FIELDS] = layout.named_fields;
  words[GX_READ_ORIGIN_COLUMN] = 1 + 2 * read.fields.size();
  words[GX_READ_POWERS] = powers_at;
  words[GX_READ_MAY_FIT] = 1;
  if (dialect.nulls) {
    words[GX_READ_HAS_OWN_NULLS] = 1;
    words[GX_READ_NULL_COUNT] = dialect.nulls->size();
    for (const std::string& null : *dialect.nulls) words.push_back(add_text(null));
  }
  const std::size_t plans = words.size();
  words.resize(plans + layout.fields);
  for (std::size_t i = 0; i < read.fields.size(); ++i) {
    const u32 index = read.fields[i].position;
    const SourceColumn& column = read.source->columns[index];
    const CellStyle& style = read.source->style_of(file, index);
    if (const u32 position = layout.positions[index]; position != CsvLayout::absent) {
      const u32 point = static_cast<u8>(column.type.is_number() ? decimal_point_of(style.marks) : '.');
      words[plans + position] =
          pair(1 + 2 * i, point << 24 | style.order << 20 | static_cast<u32>(column.strictness) << 16 |
                              cell_code(column.type, style.zones));
      if (csv::has_only_percentages(column)) words[GX_READ_MAY_FIT] = 0;
      continue;
    }
    Arena arena;
    const std::optional<csv::CellValue> fitted =
        csv::convert_cell(csv::cell_of(file, index), column, style, dialect, arena);
    const csv::CellValue value = fitted.value_or(csv::CellValue{});
    words.insert(words.end(), {1 + 2 * i, u64{value.is_valid},
                               value.text.empty() ? value.word : add_text(value.text) | GX_IN_TABLES});
    words[GX_READ_MAY_FIT] &= u64{fitted.has_value()};
    ++words[GX_READ_CONSTANT_COUNT];
  }
  return add(words);
}

u64 StageData::add_groups(const GroupLayout& layout) {
  std::vector<u64> words{layout.shape.words, layout.shape.texts, layout.stride(), layout.accumulators.size()};
  for (const auto& [kind, offset] : layout.accumulators) words.insert(words.end(), {static_cast<u64>(kind), offset});
  return add(words);
}

void StageData::add_case_table() {
  static const std::vector<u64> cases = make_case_table();
  set_parameter(GX_PARAMETER_CASES, add(cases));
  set_parameter(GX_PARAMETER_CASE_COUNT, cases.size());
}

const LargeVector<u8>& StageData::finish() {
  set_parameter(GX_PARAMETER_TABLES_SIZE, bytes_.size());
  return bytes_;
}

}  // namespace graphynx::gpu
