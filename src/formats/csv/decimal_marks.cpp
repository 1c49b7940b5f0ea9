#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "formats/csv/styles.hpp"

namespace graphynx::csv {
namespace {

constexpr Reading with_point{DType::f64, static_cast<u8>(Marks::point)};
constexpr Reading with_comma{DType::f64, static_cast<u8>(Marks::comma)};

// The cells of one column in one file, by the marks that they fit.
struct MarkCounts {
  explicit MarkCounts(const Tally& tally)
      : points(tally.only(with_point, with_comma)),
        commas(tally.only(with_comma, with_point)),
        sure_commas(tally.count([](const Fit& fit) {
          return fit.fits(with_comma) && !fit.fits(with_point) && !fit.has(Fit::may_be_list);
        })),
        loose_points(tally.with(Fit::has_loose_point)),
        loose_commas(tally.with(Fit::has_loose_comma)) {}

  u64 loose() const { return loose_points + loose_commas; }
  // Where commas part the fields, a quoted `1,2` says nothing of other columns.
  bool shows_commas(char delimiter) const { return commas > points && (delimiter != ',' || sure_commas != 0); }

  u64 points;
  u64 commas;
  u64 sure_commas;
  u64 loose_points;
  u64 loose_commas;
};

// Fractions would not all have three digits, last zeros included, next to numbers with none.
bool suggests_thousands(const Tally& tally, u64 loose) {
  return loose >= 10 && tally.loosely(with_point) >= loose + 3 && tally.with(Fit::ends_in_zero) != 0;
}

// Whether nothing but lists such as `101,102` has commas for thousands, or nothing but `1,2` has decimal ones.
bool has_only_lists(const Tally& tally, Marks marks) {
  const Reading reading = marks == Marks::comma ? with_comma : with_point;
  const auto is_other_evidence = [&](const Fit& fit) {
    return fit.fits(reading) && !fit.has(Fit::may_be_list) && (fit.has(Fit::is_local) || fit.has(Fit::is_fraction));
  };
  return tally.with(Fit::may_be_list) != 0 && tally.count(is_other_evidence) == 0;
}

std::string doubt_about_marks(const Source& source, std::size_t file, u32 column, const MarkCounts& counts) {
  const std::string& name = source.columns[column].name;
  const char* marks = counts.loose_commas != 0 ? "commas" : "points";
  return fmt::format(
      R"(the {0} in {1}{2} may be decimal {0} or mark thousands; to read it as numbers, give `decimal: {{{3}: ","}}` or ".")",
      marks, quote(name), source.files.size() > 1 ? " of " + source.files[file].name() : "", name);
}

}  // namespace

MarkChooser::MarkChooser(const TypeStatistics& statistics, std::span<const u32> columns)
    : statistics_(statistics), files_(statistics.source.files.size()) {
  if (const auto& fitted = statistics.source.options.fitted_spelling)
    fitted_ = {fitted->decimal.begin(), fitted->decimal.end()};
  for (std::size_t file = 0; file < files_.size(); ++file) {
    Evidence& all = files_[file];
    const CsvLayout& layout = *statistics.source.files[file].layout;
    for (const u32 column : columns) {
      if (layout.positions[column] == CsvLayout::absent) continue;
      const Tally& tally = statistics.at(file, column);
      const MarkCounts counts(tally);
      all.point_columns += counts.points > counts.commas ? 1 : 0;
      if (counts.shows_commas(layout.dialect.delimiter)) {
        ++all.comma_columns;
        all.has_many_commas = all.has_many_commas || counts.commas > 1;
        all.has_sure_commas = all.has_sure_commas || counts.sure_commas != 0;
      }
      if (suggests_thousands(tally, counts.loose_commas)) all.likely = Marks::point;
      if (suggests_thousands(tally, counts.loose_points) && layout.dialect.delimiter == ';') all.likely = Marks::comma;
    }
  }
}

// Its marks are unknown if the file says nothing, or says both.
FileStyle MarkChooser::own_style(std::size_t file, u32 column) const {
  const Source& source = statistics_.source;
  const MarkCounts counts(statistics_.at(file, column));
  const char delimiter = delimiter_around(source, file, column);
  Evidence others = source.files[file].layout->positions[column] == CsvLayout::absent ? Evidence() : files_[file];
  others.point_columns -= others.point_columns != 0 && counts.points > counts.commas ? 1 : 0;
  others.comma_columns -= others.comma_columns != 0 && counts.shows_commas(delimiter) ? 1 : 0;
  const bool expects_points = others.comma_columns == 0 && (others.point_columns != 0 || delimiter != ';');
  const bool expects_commas =
      others.point_columns == 0 && others.comma_columns != 0 && (others.has_many_commas || delimiter == ';');
  const auto told = [](Marks marks, bool is_sure) { return FileStyle{{.marks = marks, .is_sure = is_sure}, true}; };
  const auto in_doubt = [&] {
    return FileStyle{{Marks::unknown}, false, false, doubt_about_marks(source, file, column, counts)};
  };

  const u64 most = std::max(counts.points, counts.commas);
  const u64 fewest = std::min(counts.points, counts.commas);
  if (most != 0) {
    const bool has_commas = counts.commas > counts.points || (counts.commas == counts.points && expects_commas);
    const bool may_be_dirt = (has_commas ? expects_points : expects_commas) && most <= counts.loose();
    if (counts.loose() != 0 && (may_be_dirt || most <= dirt_ratio * fewest)) return in_doubt();
    return told(has_commas ? Marks::comma : Marks::point, most >= cells_to_be_sure);
  }
  if (expects_commas) return told(Marks::comma, false);
  if (others.comma_columns != 0) return counts.loose() != 0 ? in_doubt() : FileStyle{{Marks::unknown}};
  if (others.point_columns != 0) return told(Marks::point, false);
  return others.likely ? told(*others.likely, false) : FileStyle{{Marks::unknown}};
}

std::vector<FileStyle> MarkChooser::choose(u32 column) const {
  const Source& source = statistics_.source;
  const SourceColumn& given = source.columns[column];
  if (given.given_marks) return {files_.size(), {{.marks = *given.given_marks, .is_sure = true}}};

  std::vector<FileStyle> styles;
  // By delimiter. They are unknown where the files disagree.
  std::map<char, Marks> lent;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    const FileStyle& own = styles.emplace_back(own_style(file, column));
    if (!own.is_own) continue;
    Marks& marks = lent.try_emplace(delimiter_around(source, file, column), own.style.marks).first->second;
    if (marks != own.style.marks) marks = Marks::unknown;
  }
  const auto borrowed = [&](char delimiter) -> std::optional<Marks> {
    if (const auto found = lent.find(delimiter); found != lent.end()) return found->second;
    const auto fitted = fitted_.find(given.name);
    if (fitted == fitted_.end() || source.options.fitted_spelling->delimiter.value_or(delimiter) != delimiter)
      return {};
    return fitted->second == ',' ? Marks::comma : Marks::point;
  };

  for (std::size_t file = 0; file < files_.size(); ++file) {
    FileStyle& own = styles[file];
    const Tally& tally = statistics_.at(file, column);
    const MarkCounts counts(tally);
    const char delimiter = delimiter_around(source, file, column);
    if (!own.is_own && own.doubt.empty()) {
      const std::optional<Marks> other = borrowed(delimiter);
      // Those who write decimal commas part their fields by something else, most often by semicolons.
      if (delimiter == ',' && (counts.loose_commas == 0 || other.value_or(Marks::point) == Marks::point)) {
        own.style.marks = counts.loose_commas != 0 ? Marks::point : Marks::plain;
      } else if (other && delimiter != ',') {
        own.style.marks = *other;
      } else if (delimiter != ';' && counts.loose_commas == 0) {
        own.style.marks = Marks::plain;
      }
      if (own.style.marks == Marks::unknown && counts.loose() != 0)
        own.doubt = doubt_about_marks(source, file, column, counts);
    }
    const Evidence& all = files_[file];
    const bool expects_commas =
        own.style.marks == Marks::comma && all.point_columns == 0 && (all.has_sure_commas || delimiter == ';');
    own.may_be_lists = !expects_commas && has_only_lists(tally, own.style.marks);
  }
  return styles;
}

}  // namespace graphynx::csv
