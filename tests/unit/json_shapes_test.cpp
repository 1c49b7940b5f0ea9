#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "base/utf8.hpp"
#include "formats/json/piece.hpp"
#include "formats/json/shapes.hpp"

namespace graphynx::json {
namespace {

class RandomRecords {
 public:
  std::string whole() { return object(0); }

  // With a byte changed, dropped or added, or a stretch repeated.
  std::string damaged() {
    std::string text = whole();
    const std::size_t at = below(text.size());
    const char byte =
        pick<char>({'"', '\\', '{', '}', '[', ']', ',', ':', '.', '-', '+', '0', '7', 'e', 'u', 'd', ' ', '\t', '\0'});
    switch (below(4)) {
      case 0: return text.replace(at, 1, 1, byte);
      case 1: return text.erase(at, 1);
      case 2: return text.insert(at, 1, byte);
      default: return text.insert(at, text.substr(at, below(16)));
    }
  }

 private:
  std::size_t below(std::size_t end) { return random_() % end; }

  template <class T = const char*>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string object(int depth) {
    std::string text = "{";
    for (const char* key : {"a", "b", "a key that is longer than two words", "c.d", "c"}) {
      if (below(3) == 0 || (key[1] == '.' && below(8) != 0)) continue;
      text += (text.size() == 1 ? "\"" : ",\"") + std::string(key) + "\":";
      text += key[0] == 'c' && depth < 2 && below(2) == 0 ? object(depth + 1) : value();
    }
    return text + "}";
  }

  std::string value() {
    return pick({"0", "-0", "12", "-1234567890123456789012", "0.5", "1e5", "-2.25E-3", "12345678", "true", "false",
                 "null", R"("")", R"("plain")", R"("text that runs past one vector, and past two")", R"("é\n\"\\\/")",
                 R"("\u00e9\ud83d\ude00\u0000")", "[]", R"([1, "a", [null], {"k": {}}])"});
  }

  std::mt19937 random_{19};
};

TEST(JsonShapes, AcceptOnlyWhatTheCarefulParserAcceptsAndGiveItsTokens) {
  RandomRecords records;
  std::size_t matched = 0;
  constexpr std::size_t rounds = 40;
  constexpr std::size_t trials = 2000;
  for (std::size_t round = 0; round < rounds; ++round) {
    RecordParser parser(round % 2 == 0 ? std::vector<std::string>() : std::vector<std::string>{"c"});
    Shapes shapes;
    std::vector<u32> columns;
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const std::string written = trial < 200 || trial % 4 == 0 ? records.whole() : records.damaged();
      if (!is_utf8(written)) continue;
      // Another record follows, as in a file.
      const std::string padded = written + (trial % 2 == 0 ? "\n" : "") + records.whole() + std::string(padding, ' ');
      const std::string_view record(padded.data(), written.size());
      Arena arena;
      std::vector<Token> tokens(columns.size(), Token{Token::Kind::null, {}});
      const bool is_matched = shapes.match(record, tokens.data(), 1, arena);
      const std::string problem = parser.parse(record);
      columns.resize(parser.names().size());
      std::iota(columns.begin(), columns.end(), 0);
      if (!is_matched) {
        if (problem.empty()) shapes.learn(record, parser, columns);
        continue;
      }
      ++matched;
      ASSERT_EQ(problem, "") << record;
      for (const RecordParser::Leaf& leaf : parser.leaves()) {
        Token& token = tokens.at(leaf.key);
        ASSERT_EQ(token.kind, leaf.value.kind) << record;
        if (token.kind != Token::Kind::null && token.kind < Token::Kind::array) {
          ASSERT_EQ(token.text, leaf.value.text) << record;
        }
        token.kind = Token::Kind::null;
      }
      for (const Token& token : tokens) ASSERT_EQ(token.kind, Token::Kind::null) << record;
    }
  }
  EXPECT_GT(matched, rounds * trials / 8);
}

}  // namespace
}  // namespace graphynx::json
