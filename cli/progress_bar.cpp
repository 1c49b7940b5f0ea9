#include "progress_bar.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "units.hpp"

namespace graphynx::cli {
namespace {

constexpr std::chrono::milliseconds first_delay{250};
constexpr std::chrono::milliseconds redraw_interval{100};
constexpr std::size_t widest_bar = 24;
constexpr std::string_view clear_line = "\r\x1b[K";

std::string repeated(std::string_view glyph, std::size_t times) {
  std::string text;
  for (; times > 0; --times) text += glyph;
  return text;
}

}  // namespace

ProgressBar::ProgressBar(const Console& console)
    : console_(console), start_(Clock::now()), next_draw_(start_ + first_delay) {}

ProgressBar::~ProgressBar() {
  if (drawn_) console_.write(clear_line);
}

void ProgressBar::update(const Progress& progress) {
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + redraw_interval;
  drawn_ = true;

  const double seconds = std::chrono::duration<double>(now - start_).count();
  const auto done = static_cast<double>(progress.bytes_done);
  std::string text = fmt::format("{} rows", format_count(progress.rows_read));
  if (progress.rows_rejected > 0) text += fmt::format(", {} rejected", format_count(progress.rows_rejected));
  text += fmt::format("  {}/s", format_bytes(done / seconds));

  // A line that wraps cannot be redrawn.
  const std::size_t room = console_.columns() - 1;
  std::string bar;
  // A pipe has no total.
  if (progress.bytes_total > 0 && progress.bytes_done > 0) {
    const double share = std::min(1.0, done / static_cast<double>(progress.bytes_total));
    text = fmt::format(" {:3.0f}%  {}  {:.0f} s left", share * 100, text, seconds * (1 - share) / share);
    const std::size_t width = std::min(widest_bar, room - std::min(room, text.size()));
    const auto filled = static_cast<std::size_t>(share * static_cast<double>(width));
    bar =
        console_.paint(Style::cyan, repeated("━", filled)) + console_.paint(Style::dim, repeated("─", width - filled));
  }
  console_.write(fmt::format("{}{}{}", clear_line, bar, text.substr(0, room)));
}

}  // namespace graphynx::cli
