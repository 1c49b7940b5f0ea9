// A random table, saved in a random way, reads back with no options.

#include <fmt/format.h>

#include <algorithm>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/random.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(RandomDialects);

struct Style {
  explicit Style(Random& random)
      : delimiter(random.pick<std::string>({",", ";", "\t", "|", ", ", "  "})),
        line_ends(random.pick<Names>({{"\n"}, {"\r\n"}, {"\r"}, {"\n", "\r\n", "\r"}})),
        encoding(random.between(0, 4)),
        escapes(random.one_in(4)),
        quotes_all(random.one_in(4)),
        has_decimal_commas(random.one_in(2)),
        has_thousands(random.one_in(3)),
        date_form(random.between(0, 3)),
        trails(random.one_in(4) && delimiter != "  "),
        has_title(random.one_in(3)),
        has_gaps(random.one_in(3)) {}

  std::string delimiter;
  Names line_ends;
  // UTF-8, that with a mark, Windows-1252, and UTF-16 in both orders.
  int encoding;
  bool escapes;
  bool quotes_all;
  bool has_decimal_commas;
  bool has_thousands;
  int date_form;
  bool trails;
  bool has_title;
  bool has_gaps;
};

// Its text is Latin-1 until it is encoded.
class Saver {
 public:
  explicit Saver(Random& random) : random_(random), style_(random) {
    if (style_.has_title) text_ = "Report for M\xE4rz" + line_end() + line_end();
  }

  void add_row(const Names& cells) {
    for (const std::string& cell : cells)
      text_ += field(cell) + (&cell != &cells.back() || style_.trails ? style_.delimiter : "");
    text_ += line_end();
    if (style_.has_gaps && random_.one_in(9)) text_ += " " + line_end();
  }

  std::string number(int hundredths) const {
    std::string whole = std::to_string(std::abs(hundredths) / 100);
    if (style_.has_thousands && whole.size() > 3) whole.insert(whole.size() - 3, style_.has_decimal_commas ? "." : ",");
    return fmt::format("{}{}{}{:02}", hundredths < 0 ? "-" : "", whole, style_.has_decimal_commas ? ',' : '.',
                       std::abs(hundredths) % 100);
  }

  std::string date(int year, int month, int day) const {
    constexpr const char* forms[] = {"{0}-{1:02}-{2:02}", "{2:02}.{1:02}.{0}", "{1}/{2}/{0}", "{0}/{1:02}/{2:02}"};
    return fmt::format(fmt::runtime(forms[style_.date_form]), year, month, day);
  }

  std::string bytes() const {
    if (style_.encoding < 3)
      return style_.encoding == 2 ? text_ : (style_.encoding == 1 ? "\uFEFF" : "") + as_utf8(text_);
    std::string wide = style_.encoding == 3 ? "\xFF\xFE" : "\xFE\xFF";
    for (const char byte : text_) wide += style_.encoding == 3 ? std::string{byte, 0} : std::string{0, byte};
    return wide;
  }

  static std::string as_utf8(const std::string& latin) {
    std::string text;
    for (const unsigned char byte : latin)
      text += byte < 0x80
                  ? std::string(1, byte)
                  : fmt::format("{:c}{:c}", static_cast<char>(0xC0 | byte >> 6), static_cast<char>(0x80 | (byte & 63)));
    return text;
  }

 private:
  std::string line_end() { return random_.pick(style_.line_ends); }

  std::string field(const std::string& cell) const {
    if (cell.empty()) return style_.delimiter == "  " ? "NA" : "";
    if (!style_.quotes_all && cell.find_first_of(style_.delimiter + "\"\r\n\t") == std::string::npos) return cell;
    std::string quoted = "\"";
    for (const char c : cell) quoted += c != '"' ? std::string(1, c) : (style_.escapes ? "\\\"" : "\"\"");
    return quoted + "\"";
  }

  Random& random_;
  Style style_;
  std::string text_;
};

TEST_P(RandomDialects, ReadBackAtAnyBatchSize) {
  const Names words = {"plain",      "two words",   "a,b",     "a;b", "x|y", "tab\there",
                       "say \"hi\"", "line\nbreak", "caf\xE9", "#5",  "it's"};
  for (int seed = 0; seed < (GetParam() == "cpu" ? 600 : 30); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    Saver saver(random);
    Sheet wanted{{"id", "note", "amount", "day"}};
    saver.add_row(wanted.names);
    for (int row = random.between(4, 30); row > 0; --row) {
      const std::string id = std::to_string(random.between(1, 999));
      const std::string note = random.pick(words);
      const int hundredths = random.between(-999'999, 999'999);
      const bool has_amount = row < 3 || !random.one_in(8);
      const int month = random.between(1, 12);
      // The last row tells the order.
      const int day = random.between(row == 1 ? 13 : 1, 28);
      saver.add_row({id, note, has_amount ? saver.number(hundredths) : "", saver.date(2024, month, day)});
      wanted.rows.push_back({id, Saver::as_utf8(note), has_amount ? Cell(spell(hundredths / 100.0)) : null,
                             fmt::format("2024-{:02}-{:02}", month, day)});
    }

    Job job(GetParam());
    job.read(saver.bytes()).write(job.output());
    SCOPED_TRACE(testing::PrintToString(saver.bytes()));
    const Graph graph = job.builder.build();
    for (const int batch_bytes : {0, random.between(1, 9), random.between(10, 200)}) {
      job.options.batch_bytes = batch_bytes;
      job.options.threads = random.between(1, 3);
      ASSERT_NO_THROW(run(graph, job.options));
      ASSERT_TRUE(same(job.outputs().at("out.csv"), wanted)) << "in batches of " << batch_bytes;
    }
  }
}

}  // namespace
}  // namespace graphynx::test
