#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "expr/bind.hpp"
#include "graph/source.hpp"

namespace graphynx {

// Thrown when a type has changed, so that binding must start again.
struct TypeChanged : std::exception {};
// Thrown when a type error may come from a sample that is not typical of its file.
struct SampleTooSmall : std::exception {};

// Lets the guessed types of input columns follow the graph's use of them.
//
// A column of text that is mostly numbers, dates or times has that as its *usual type*. It is read as that type if the
// graph computes with it or puts it in order, and its other cells are then bad rows. A column that meets text is read
// as text, so that its cells stay as they are spelt. If the graph needs both, the column stays text, and an expression
// parses it wherever its values are needed.
class GuessedTypes {
 public:
  // This binding's own copy of a read step's source.
  std::shared_ptr<Source> source_for(std::size_t step, const Source& original);

  void forget_columns() { columns_.clear(); }
  void track(ColumnId column, Source& source, std::size_t position);
  // Each value of `column` is a value of one of these.
  void track_values(ColumnId column, Arguments values);
  // `column` holds the values of `original`.
  void track_copy(ColumnId column, ColumnId original);

  // Reads `column` as `type`, if it is an input column whose type is only a guess and no other use has decided it. As
  // text, its cells stay as they are spelt. As any other type, a cell that does not fit is a bad row. Throws
  // TypeChanged if that changes its type, and otherwise returns whether it has that type.
  bool read_as(const Expr& column, const DType& type);
  // See Scope.
  void adapt(std::span<ExprPtr> arguments, const Acceptance& accepts, Use use);
  ExprPtr adapt_to_cast(const ExprPtr& subject, const DType& type, bool may_fail) const;

 private:
  struct Guess {
    Source* source;
    SourceColumn* column;

    bool is_sampled() const { return !source->is_settled && source->can_reread(); }
    auto operator<=>(const Guess&) const = default;
  };
  // The input columns that a value may come from. It is empty if the value may come from anything else but
  // a literal of text.
  using Guesses = std::vector<Guess>;
  class Adaptation;

  Guesses guesses_for(const Expr& value) const;
  Guesses guesses_for(Arguments values) const;
  static void require_one_reading(const Guess& guess);
  static std::optional<DType> usual_type(const Guesses& guesses);
  static ExprPtr parsed(const ExprPtr& text, const Guesses& guesses, const DType& type, bool may_fail);
  static ExprPtr date_or_serial(const ExprPtr& text, const Guesses& guesses, const DType& usual, bool may_fail);
  // Each returns whether the type has changed.
  bool read_as_values(SourceColumn& column, const DType& type);
  bool read_as_text(SourceColumn& column);

  std::map<std::size_t, std::shared_ptr<Source>> sources_;
  std::unordered_map<ColumnId, Guesses> columns_;
  // Those that have been text and no longer are, and those that have gone back to text for good.
  std::set<const SourceColumn*> were_text_;
  std::set<const SourceColumn*> stay_text_;
};

}  // namespace graphynx
