#include "jobs/serving/request_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "columns/tables.hpp"
#include "formats/stored/conformed.hpp"
#include "formats/stored/conversion.hpp"

namespace graphynx::serving {
namespace {

// A cell may be spelt as the read's own were, or plainly, as a program writes it.
Column parsed_either_way(const Column& texts, const SourceColumn& wanted, const CsvDialect& dialect, BadPlaces& bad) {
  std::vector<Flaw> flaws;
  Column values = stored::convert(texts, wanted, dialect, flaws);
  SourceColumn plainly = wanted;
  plainly.style = {.is_sure = true, .zones = wanted.style.zones};
  std::vector<Flaw> ignored;
  const Column plain = stored::convert(texts, plainly, dialect, ignored);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (plain.valid[row] == 0) continue;
    const u64 word = load_word(plain, row);
    if (values.valid[row] == 0) {
      store_words(values, row, 1, 1, &word);
      values.valid[row] = 1;
    } else if (word != load_word(values, row) && !wanted.given_marks) {
      bad.try_emplace(row, BadRow{0, 0, wanted.name,
                                  fmt::format("the mark in {} of column {} may be a decimal point or part thousands",
                                              quote(texts.text(row)), quote(wanted.name)),
                                  "give a number, or declare `decimal` in the read step"});
    }
  }
  for (Flaw& flaw : flaws) {
    if (texts.valid[flaw.row] != 0 && plain.valid[flaw.row] == 0)
      bad.try_emplace(flaw.row, bad_cell(0, wanted, flaw.value, std::move(flaw.hint)));
  }
  return values;
}

}  // namespace

Table request_table(const StoredTable& request, const std::string& name, const ServedGraph& served, BadPlaces& bad) {
  if (served.spelt_columns.empty()) return stored::conformed(request, name, served.input, bad, served.plain_numbers);
  std::vector<std::string> names(request.fields.size());
  std::ranges::transform(request.fields, names.begin(), &StoredTable::Field::name);
  const NameIndex index(names);
  Schema taken = served.input;
  for (const auto& [place, column] : served.spelt_columns) {
    const std::optional<std::size_t> field = index.find(column.name);
    const std::optional<DType> type = field ? request.fields[*field].type : std::nullopt;
    if (type == DType::text) taken[place].type.dtype = DType::text;
    if (type && *type == DType::timestamp && !type->has_zone() && column.style.zones == Zones::always)
      throw PipelineError(fmt::format("the column {} of {} has no zone, but the scorer takes {}", quote(column.name),
                                      name, column.type.name()),
                          "give it a zone, or declare the column's type in the read step");
  }
  Table table = stored::conformed(request, name, taken, bad, served.plain_numbers);
  CsvDialect dialect;
  if (!served.nulls.empty()) dialect.nulls = served.nulls;
  for (const auto& [place, column] : served.spelt_columns) {
    Column& values = table.columns[place];
    if (values.dtype == DType::text) values = parsed_either_way(values, column, dialect, bad);
  }
  return table;
}

}  // namespace graphynx::serving
