#include "frontends/yaml/long_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace graphynx::pipeline {
namespace {

constexpr std::size_t shortest_long_word = 4096;
// The start of a word stays, since it may be the end of an escape.
constexpr std::size_t kept_start = 16;
// A stand-in is this mark, the number of the word, and a letter that ends the number.
constexpr std::string_view stand_in_mark = "LongWord";

bool is_base64_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '/' && c <= '9') || c == '+';
}

}  // namespace

std::string LongWords::shortened(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = std::ranges::find_if_not(text, is_base64_digit) - text.begin();
    const std::string_view word = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(word.size());
    // What only looks like a stand-in gets one too, so that it comes back as it was.
    const std::size_t kept = std::min(word.size() < shortest_long_word ? word.size() : kept_start,
                                      word.substr(0, shortest_long_word).find(stand_in_mark));
    result += word.substr(0, kept);
    if (kept == word.size()) continue;
    result += fmt::format("{}{}x", stand_in_mark, words_.size());
    words_.emplace_back(word.substr(kept));
  }
  return result;
}

std::string LongWords::restored(std::string_view text) const {
  std::string result;
  for (std::size_t at = text.find(stand_in_mark); at != std::string_view::npos; at = text.find(stand_in_mark)) {
    result += text.substr(0, at);
    text.remove_prefix(at + stand_in_mark.size());
    std::size_t number = words_.size();
    const std::size_t digits = std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data();
    const bool is_stand_in = number < words_.size() && text.substr(digits).starts_with('x');
    result += is_stand_in ? std::string_view(words_[number]) : stand_in_mark;
    if (is_stand_in) text.remove_prefix(digits + 1);
  }
  return result.append(text);
}

}  // namespace graphynx::pipeline
