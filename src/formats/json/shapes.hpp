#pragma once

#include <map>

#include "base/arena.hpp"
#include "formats/json/record.hpp"

namespace graphynx::json {

// The fast path for records. A program writes all its records in much the same way, so the bytes between two values,
// such as `},"price":`, can be predicted. This learns them from records that the careful parser has accepted, as an
// automaton whose states are keys. A record is then matched by comparing those bytes and checking the values between
// them. It accepts no record that the careful parser would refuse, and gives the same tokens.
class Shapes {
 public:
  // What becomes of a key's value, unless it has a column.
  static constexpr u32 unread = ~u32{0};
  static constexpr u32 only_null = unread - 1;

  // The parser has just accepted the record. `columns` is by key.
  void learn(std::string_view record, const RecordParser& parser, std::span<const u32> columns);

  // The record is UTF-8, and has padding. The token of a column goes to `tokens[column * stride]`, even if the record
  // is then not matched. An array or an object keeps its blanks.
  bool match(std::string_view record, Token* tokens, std::size_t stride, Arena& arena);

 private:
  static constexpr u32 at_end = ~u32{0};

  // The bytes that lead from one value to the next, or to the end of the record.
  struct Step {
    // Their first 16, for comparing as words.
    u64 words[2];
    u64 masks[2];
    u32 size;
    u32 key;
    u32 column;
    u32 next_state;
    // How deep the value may be nested, and whether an object is a value here and no set of keys.
    int most_depth;
    bool takes_object;
    std::string bytes;

    bool leads_on_from(const char* at, const char* end) const;
  };

  void add_step(u32 state, std::string_view bytes, Step step);

  // By state, the first of which is the start of a record.
  std::vector<std::vector<Step>> steps_ = {{}};
  // By key and depth, which together say what objects are open.
  std::map<std::pair<u32, u32>, u32> states_;
  // By key, the last record that had it.
  std::vector<u64> last_seen_;
  u64 records_ = 0;
};

}  // namespace graphynx::json
