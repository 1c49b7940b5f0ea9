#include "formats/json/shapes.hpp"

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "formats/json/token_ends.hpp"

namespace graphynx::json {
namespace {

// Records whose keys come in any order would otherwise make every search long.
constexpr std::size_t most_steps_of_state = 24;
constexpr u64 most_matched_depth = 32;

// `at` is its opening quote.
const char* take_escaped_string(const char* at, const char* end, Token& token, Arena& arena) {
  const char* const stop = end_of_escaped_text(at + 1, end, nullptr);
  if (stop == nullptr) return nullptr;
  char* const text = arena.allocate(stop - at);
  char* text_end = text;
  end_of_escaped_text(at + 1, end, &text_end);
  token = {Token::Kind::string, {text, text_end}};
  return stop;
}

Token::Kind kind_of_word(char first) {
  if (first == '[') return Token::Kind::array;
  if (first == '{') return Token::Kind::object;
  return first == 'n' ? Token::Kind::null : Token::Kind::boolean;
}

}  // namespace

inline bool Shapes::Step::leads_on_from(const char* at, const char* end) const {
  if ((((eight_bytes_at(at) ^ words[0]) & masks[0]) | ((eight_bytes_at(at + 8) ^ words[1]) & masks[1])) != 0)
    return false;
  const auto left = static_cast<std::size_t>(end - at);
  if (key == at_end ? left != size : left <= size || (at[size] == '{' && !takes_object)) return false;
  return size <= sizeof words || std::memcmp(at, bytes.data(), size) == 0;
}

void Shapes::add_step(u32 state, std::string_view bytes, Step step) {
  std::vector<Step>& steps = steps_[state];
  if (const auto known = std::ranges::find(steps, bytes, &Step::bytes); known != steps.end()) {
    known->takes_object = known->takes_object || step.takes_object;
  } else if (steps.size() < most_steps_of_state) {
    const std::size_t compared = std::min(bytes.size(), sizeof step.words);
    std::memcpy(step.words, bytes.data(), compared);
    std::memset(step.masks, 0xFF, compared);
    step.size = static_cast<u32>(bytes.size());
    step.bytes = bytes;
    steps.push_back(std::move(step));
  }
}

void Shapes::learn(std::string_view record, const RecordParser& parser, std::span<const u32> columns) {
  last_seen_.resize(columns.size());
  const char* at = record.data();
  u32 state = 0;
  for (const RecordParser::Leaf& leaf : parser.leaves()) {
    // Where a nested name has a dot of its own, its key and depth could stand for other objects too.
    if (leaf.depth != 0 && std::cmp_not_equal(std::ranges::count(parser.names()[leaf.key], '.'), leaf.depth)) return;
    const auto [entry, is_new] = states_.try_emplace({leaf.key, leaf.depth}, steps_.size());
    if (is_new) steps_.emplace_back();
    const auto most_depth = static_cast<int>(std::min(limit_of(Limit::json_depth) - leaf.depth, most_matched_depth));
    add_step(state, {at, leaf.start},
             {{}, {}, 0, leaf.key, columns[leaf.key], entry->second, most_depth, *leaf.start == '{', {}});
    state = entry->second;
    at = end_of_value(leaf.start, record.data() + record.size(), most_depth);
    if (at == nullptr) return;
  }
  add_step(state, {at, record.data() + record.size()}, {{}, {}, 0, at_end, unread, 0, 0, false, {}});
}

bool Shapes::match(std::string_view record, Token* tokens, std::size_t stride, Arena& arena) {
  const char* at = record.data();
  const char* const end = at + record.size();
  const u64 number = ++records_;
  u64* const last_seen = last_seen_.data();
  const std::vector<Step>* const all_steps = steps_.data();
  for (u32 state = 0; at != nullptr && at < end;) {
    const Step* step = all_steps[state].data();
    const Step* const last = step + all_steps[state].size();
    while (step != last && !step->leads_on_from(at, end)) ++step;
    if (step == last) return false;
    if (step->key == at_end) return true;
    if (std::exchange(last_seen[step->key], number) == number) return false;
    state = step->next_state;

    const char* const start = at + step->size;
    Token* const token = step->column < only_null ? &tokens[step->column * stride] : nullptr;
    if (step->column == only_null && *start != 'n') return false;
    if (*start == '"') {
      at = end_of_plain_text(start + 1, end);
      if (*at == '"') [[likely]] {
        if (token != nullptr) *token = {Token::Kind::string, {start + 1, at}};
        ++at;
      } else {
        at = token != nullptr ? take_escaped_string(start, end, *token, arena) : end_of_escaped_text(at, end, nullptr);
      }
    } else if (*start <= '9') {
      at = end_of_number(start, end);
      if (token != nullptr && at != nullptr) *token = {Token::Kind::number, {start, at}};
    } else {
      at = end_of_value(start, end, step->most_depth);
      if (token != nullptr && at != nullptr) *token = {kind_of_word(*start), {start, at}};
    }
  }
  return false;
}

}  // namespace graphynx::json
