#pragma once

#include <map>
#include <unordered_map>

#include "expr/bind.hpp"
#include "graph/source.hpp"

namespace graphynx {

// Thrown when a type has changed, so that binding must start again.
struct TypeChanged : std::exception {};
// Thrown when a type error may come from a sample that is not typical of its file.
struct SampleTooSmall : std::exception {};

// Lets the guessed types of input columns follow the graph's use of them. A column that is mostly numbers is read as
// numbers if the graph needs numbers, and its other cells are then bad rows.
class GuessedTypes {
 public:
  // This binding's own copy of a read step's source.
  std::shared_ptr<Source> source_for(std::size_t step, const Source& original);

  void forget_columns() { columns_.clear(); }
  void track(ColumnId column, Source& source, std::size_t position);
  // `column` holds the values of `original`.
  void track_copy(ColumnId column, ColumnId original);

  // Reads `column` as `type`, if it is an input column whose type is only a guess and no other use has decided it. As
  // text, its cells stay as they are spelt. As any other type, a cell that does not fit is a bad row. Throws
  // TypeChanged if that changes its type, and otherwise returns whether it has that type.
  bool read_as(const Expr& column, const DType& type);
  // See Scope::observe.
  void observe(Arguments arguments, const Acceptance& accepts, bool orders);
  // For the two keys of a join. Returns true if they should meet as text: one has codes such as `007` or `A7`, and the
  // other only happens to have none.
  bool observe_keys(Arguments keys, const Acceptance& accepts);

 private:
  struct Guess {
    Source* source;
    SourceColumn* column;
  };

  const Guess* guess_for(const Expr& expr) const;
  void change_all_if_accepted(Arguments arguments, const Acceptance& accepts, bool only_dirty);
  void find_acceptable_types(Arguments arguments, const Acceptance& accepts);

  std::map<std::size_t, std::shared_ptr<Source>> sources_;
  std::unordered_map<ColumnId, Guess> columns_;
};

}  // namespace graphynx
