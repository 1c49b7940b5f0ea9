#pragma once

#include <map>

#include "formats/csv/type_statistics.hpp"
#include "formats/json/piece.hpp"
#include "formats/json/record.hpp"

namespace graphynx::json {

// The values that one key has, or the elements of its arrays.
struct Values {
  void add(const Token& token, std::size_t file, const SourceColumn& given, const CsvDialect& dialect);
  void pack(Packer& to) const;
  void merge(Unpacker& packed);
  u64 count(Token::Kind kind) const { return kinds.at(static_cast<int>(kind)); }
  u64 scalars() const { return count(Token::Kind::boolean) + count(Token::Kind::number) + count(Token::Kind::string); }
  u64 containers() const { return count(Token::Kind::array) + count(Token::Kind::object); }

  std::array<u64, 6> kinds{};
  // By file.
  std::map<std::size_t, csv::Tally> tallies;
};

struct KeyFacts {
  // The origin of the first record that has it, then its place there.
  std::pair<u64, std::size_t> first_seen;
  // With what the options say of it.
  SourceColumn given;
  Values own = {};
  Values elements = {};
};

// What the records of a source hold, by dotted name.
class Survey {
 public:
  explicit Survey(const Source& source);

  // Throws DataError if there are too many keys.
  void add(const Piece& piece);
  void pack(Packer& to) const;
  void merge(Unpacker& packed);

  std::map<std::string, KeyFacts> keys;
  u64 records = 0;
  u64 record_bytes = 0;
  // Of the first record that is not a row.
  std::string first_problem;

 private:
  KeyFacts& facts_for(u32 key, std::pair<u64, std::size_t> place);

  const Source& source_;
  std::unique_ptr<RecordParser> parser_;
  std::vector<KeyFacts*> by_key_;
};

// The names of the objects that are kept as text.
std::vector<std::string> whole_objects(const ReadOptions& options);

}  // namespace graphynx::json
