#include "io/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"

namespace graphynx {

void ByteCounts::add(std::string_view bytes) {
  const auto is_high = [](char byte) { return static_cast<u8>(byte) > 0x7F; };
  for (const char* at = bytes.data();
       (at = std::find_if(at, bytes.data() + bytes.size(), is_high)) != bytes.data() + bytes.size();) {
    const char* end = std::find_if_not(at, bytes.data() + bytes.size(), is_high);
    const auto size = static_cast<std::size_t>(end - at);
    if (is_utf8({at, size})) {
      characters += std::count_if(at, end, [](char byte) { return static_cast<u8>(byte) >= 0xC0; });
    } else {
      strays += size;
      strays_in_runs += size >= 3 ? size : 0;
    }
    at = end;
  }
}

void ByteCounts::merge(const ByteCounts& other) {
  characters += other.characters;
  strays += other.strays;
  strays_in_runs += other.strays_in_runs;
}

// Two letters of a Western language seldom spell a character of UTF-8, and three seldom stand together.
std::string ByteCounts::encoding(const std::string& file_name) const {
  if (strays == 0 || 20 * characters >= strays) return "";
  if (strays < 12 || 2 * strays_in_runs < strays) return std::string(windows_1252);
  throw DataError(file_name + " is neither UTF-8 nor Western text in Windows-1252",
                  "give the read step its `encoding`, such as windows-1251, shift_jis, gb18030 or euc-kr");
}

std::string wide_encoding_of(std::string_view head) {
  using namespace std::string_view_literals;
  if (head.starts_with("\xFF\xFE\0\0"sv)) return "utf-32le";
  if (head.starts_with("\0\0\xFE\xFF"sv)) return "utf-32be";
  if (head.starts_with("\xFF\xFE")) return "utf-16le";
  if (head.starts_with("\xFE\xFF")) return "utf-16be";
  head = head.substr(0, 4096);
  std::size_t zeros[2]{};
  for (std::size_t at = 0; at < head.size(); ++at) zeros[at % 2] += head[at] == 0 ? 1 : 0;
  const auto [few, many] = std::minmax(zeros[0], zeros[1]);
  if (many < 2 || 6 * many < head.size() || 8 * few > many) return "";
  return zeros[1] == many ? "utf-16le" : "utf-16be";
}

Transcoder::Transcoder(const std::string& encoding) {
  iconv_t opened =
      encoding.empty() || encoding.find('/') != std::string::npos ? nullptr : iconv_open("UTF-8", encoding.c_str());
  if (opened == nullptr || reinterpret_cast<std::intptr_t>(opened) == -1)
    throw PipelineError("the encoding " + quote(encoding) + " is not known",
                        "use a name such as utf-8, utf-16le, windows-1252, iso-8859-2 or shift_jis");
  state_ = {opened, iconv_close};
  const std::string name = to_lower(encoding);
  unit_bytes_ = name.starts_with("utf-32") ? 4 : (name.starts_with("utf-16") ? 2 : 1);
}

void Transcoder::convert(std::string& from, bool is_last, std::string& to) {
  char* next = from.data();
  std::size_t left = from.size();
  // No byte becomes more than three characters of three.
  std::size_t room = 9 * left + 16;
  to.resize(to.size() + room);
  char* out = &to[to.size() - room];
  while (left != 0 && iconv(state_.get(), &next, &left, &out, &room) == static_cast<std::size_t>(-1)) {
    ensure(errno != E2BIG, "text outgrew its bound in UTF-8");
    if (errno == EINVAL && !is_last) break;
    const std::size_t skipped = std::min(unit_bytes_, left);
    next += skipped;
    left -= skipped;
    *out++ = '\xFE';
    --room;
  }
  if (is_last) iconv(state_.get(), nullptr, nullptr, &out, &room);
  to.resize(to.size() - room);
  from.erase(0, from.size() - left);
}

}  // namespace graphynx
