#include "base/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "base/utf8.hpp"

namespace graphynx {
namespace {

// Edits between two names, where swapping neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) last[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], older[j - 2] + 1);
    }
    older.swap(last);
    last.swap(row);
  }
  return last[b.size()];
}

}  // namespace

void broken_invariant(std::string_view what, std::source_location where) {
  const std::string_view file = where.file_name();
  throw InternalError(fmt::format("internal error at {}:{}: {}", file.substr(file.rfind('/') + 1), where.line(), what),
                      "this is a fault in graphynx; please report it with the pipeline that caused it");
}

std::string suggest(std::string_view name, const std::vector<std::string>& known, std::string_view plural) {
  if (known.empty()) return fmt::format("there are no {}", plural);
  const std::string* nearest = nullptr;
  std::size_t best = std::max<std::size_t>(1, name.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(to_lower(name), to_lower(candidate));
    if (distance < best && distance < name.size()) {
      best = distance;
      nearest = &candidate;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean {}?", quote(*nearest));
  constexpr std::size_t most = 30;
  if (known.size() <= most) return fmt::format("the {} are {}", plural, printable(join(known, ", ")));
  return fmt::format("the {} are {} and {} more", plural, printable(join({known.begin(), known.begin() + most}, ", ")),
                     known.size() - most);
}

std::string printable(std::string_view text) {
  std::string out;
  for (const char c : repair_utf8(text)) {
    if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
      out += escape_byte(c);
    } else {
      out += c;
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  std::size_t shown = std::min<std::size_t>(text.size(), 120);
  while (shown > 0 && shown < text.size() && (text[shown] & 0xC0) == 0x80) --shown;
  return '"' + printable(text.substr(0, shown)) + (shown < text.size() ? "...\"" : "\"");
}

}  // namespace graphynx
