// The vector framer must cut bytes where the careful reader does.

#include "formats/csv/framer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "formats/csv/record.hpp"

namespace graphynx::csv {
namespace {

// Long plain stretches and, one time in `calm`, something to upset them.
std::string random_text(std::mt19937& random, unsigned calm) {
  constexpr std::string_view plain[] = {"abc", "12", ",", "x,y,z", "\n", "word,more,"};
  constexpr std::string_view upsets[] = {"\"", ",\"a,b\",", ",\"a\nb\"\n", ",\"\"\"\"\r\n",
                                         "\r", ",\"",       "\",",         "\xC3\xA9"};
  std::string text;
  while (text.size() < 12'000) {
    text += random() % calm == 0 ? upsets[random() % std::size(upsets)] : plain[random() % std::size(plain)];
    if (random() % 3000 == 0) text.append(900 + random() % 200, 'l');
  }
  return text + "\n";
}

void expect_careful_cuts(std::string_view text, const CsvDialect& dialect, const Frame& frame) {
  std::size_t at = 0;
  u32 rows = 0;
  std::vector<std::size_t> lone_returns;
  Record record{Record::Status::complete};
  for (; at < text.size() && (record = scan_record(text.substr(at), true, dialect, nullptr)).size != 0; ++rows) {
    const auto odd = std::ranges::find(frame.odd, at, &OddRecord::offset);
    ASSERT_EQ(record.status == Record::Status::unclosed_quote, odd != frame.odd.end() && odd->is_unclosed);
    ASSERT_TRUE(odd != frame.odd.end() ? odd->row == rows
                                       : std::ranges::count(text.substr(at, record.size), '"') % 2 == 0);
    at += record.size;
    if (text[at - 1] == '\r') lone_returns.push_back(at);
  }
  EXPECT_EQ(frame.size, at);
  EXPECT_EQ(frame.rows, rows);
  EXPECT_EQ(frame.rest_is_too_long, record.status == Record::Status::too_long);
  const auto lines_before = [&](std::size_t end) {
    return std::ranges::count(text.substr(0, end), '\n') +
           (std::ranges::upper_bound(lone_returns, end) - lone_returns.begin());
  };
  EXPECT_EQ(frame.lines, lines_before(at));
  EXPECT_TRUE(frame.may_have_non_ascii || text.substr(0, at).find('\xC3') == std::string_view::npos);
  EXPECT_TRUE(std::ranges::is_sorted(frame.marks, {}, &LineMark::offset));
  for (const LineMark& mark : frame.marks) EXPECT_EQ(mark.lines, lines_before(mark.offset));
}

TEST(VectorKernels, FramesAgreeWithTheCarefulReaderHoweverTheBytesArrive) {
  std::mt19937 random(1);
  for (unsigned round = 0; round < 600; ++round) {
    const CsvDialect dialect{.max_record_bytes = round % 2 == 0 ? 1024U : 100'000U};
    const std::string padded = random_text(random, std::array{5, 100, 2000}.at(round % 3)) + std::string(padding, '"');
    const std::string_view text = std::string_view(padded).substr(0, padded.size() - padding);
    ASSERT_NO_FATAL_FAILURE(expect_careful_cuts(text, dialect, frame_records(text, true, dialect)));
    Frame frame;
    for (std::size_t size = 0; size < text.size(); size += random() % 2000)
      frame = frame_records(text.substr(0, size), false, dialect, std::move(frame));
    ASSERT_NO_FATAL_FAILURE(expect_careful_cuts(text, dialect, frame_records(text, true, dialect, std::move(frame))));
  }
}

TEST(Framer, GuessesARecordStartThoughCellsBeginAndEndWithSeparators) {
  const std::string record = "7,\",one\ntwo, \"\"three\"\"\n,\",\"plain\"\n";
  const std::string text = record + record + record;
  for (std::size_t cut = 0; cut < record.size(); ++cut)
    EXPECT_EQ(cut + guess_record_start(std::string_view(text).substr(cut), {}), record.size()) << cut;
}

}  // namespace
}  // namespace graphynx::csv
