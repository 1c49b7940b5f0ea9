#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "columns/cells.hpp"
#include "expr/cell_functions.hpp"
#include "expr/typing.hpp"
#include "graph/guessed_types.hpp"

namespace graphynx {

// Fits the guessed types of some arguments to one use of them. Any step may throw TypeChanged or SampleTooSmall.
class GuessedTypes::Adaptation {
 public:
  Adaptation(GuessedTypes& types, std::span<ExprPtr> arguments, const Acceptance& accepts, Use use)
      : types_(types), arguments_(arguments), accepts_(accepts), use_(use) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (Guesses guesses = types.guesses_for(*arguments[i]); !guesses.empty())
        guessed_.push_back({i, usual_type(guesses), std::move(guesses)});
    }
  }

  void run() && {
    if (guessed_.empty()) return;
    if (needs_order(use_)) read_literals_as_cells();
    if (!accepts_(arguments_)) {
      if (!meet_text()) find_values();
      if (!accepts_(arguments_)) return;
    }
    if (needs_order(use_) || names_an_instant()) {
      order_by_values();
    } else if (use_ == Use::match) {
      match_by_values();
    }
    note_reliance();
    if (use_ == Use::match) drop_null_words();
  }

 private:
  struct Argument {
    std::size_t index;
    std::optional<DType> usual;
    Guesses guesses;

    bool any(bool SourceColumn::* fact) const {
      return std::ranges::any_of(guesses, [&](const Guess& guess) { return guess.column->*fact; });
    }
    bool is_sampled() const { return std::ranges::any_of(guesses, &Guess::is_sampled); }
  };
  using Chosen = std::vector<const Argument*>;

  const DType& type_of(const Argument& argument) const { return arguments_[argument.index]->type; }
  bool has_values(const Argument& argument) const { return type_of(argument) == DType::text && argument.usual; }
  // Letters such as N and F are bools only where the graph needs bools.
  bool has_plain_values(const Argument& argument) const {
    return has_values(argument) && argument.usual != DType::boolean;
  }
  static bool is_spelt(const ExprPtr& argument) { return argument->is_flexible && is_text_literal(argument); }

  template <class Test>
  Chosen those(const Test& test) const {
    Chosen chosen;
    for (const Argument& argument : guessed_) {
      if (test(argument)) chosen.push_back(&argument);
    }
    return chosen;
  }

  // With the chosen arguments as `type`, or else each as its usual type.
  bool would_accept(const Chosen& chosen, const std::optional<DType>& type = {}) const {
    std::vector<ExprPtr> trial(arguments_.begin(), arguments_.end());
    for (const Argument* argument : chosen)
      trial[argument->index] = make_column(0, "", type ? *type : *argument->usual);
    return !chosen.empty() && accepts_(trial);
  }

  // `price > '$10'` means what the cell `$10` does.
  void read_literals_as_cells() {
    const Argument& column = guessed_.front();
    if (!column.usual || column.guesses.size() != 1 || column.any(&SourceColumn::has_many_styles)) return;
    for (ExprPtr& argument : arguments_) {
      if (!is_spelt(argument) || converts_to(argument, *column.usual) || column.usual->is_variable()) continue;
      const DType type = column.usual->is_number() ? DType::f64 : *column.usual;
      const CellStyle& style = column.guesses[0].column->style;
      if (const std::optional<u64> word = parse_cell(type, argument->value->text, TypeStrictness::relied_on, style))
        argument = make_literal(type, Scalar{*word});
    }
  }

  bool was_text(const Argument& argument) const {
    return type_of(argument) == DType::time || std::ranges::all_of(argument.guesses, [&](const Guess& guess) {
             return types_.were_text_.contains(guess.column);
           });
  }

  bool is_plain_time(const Argument& argument) const {
    return type_of(argument) == DType::time && argument.guesses.size() == 1 &&
           argument.any(&SourceColumn::has_one_width) && std::ranges::any_of(arguments_, is_spelt);
  }

  // Whether the text among the arguments is more than the dirt of a column of values.
  bool has_text_to_meet() const {
    if (use_ != Use::merge && use_ != Use::match) return false;
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i]->type != DType::text) continue;
      if (use_ == Use::merge) return true;
      // Compared with a number, a literal that is none is more likely a mistake.
      if (arguments_[i]->form == Expr::Form::literal) continue;
      const auto found = std::ranges::find(guessed_, i, &Argument::index);
      if (found == guessed_.end() || !found->usual)
        return found == guessed_.end() || !found->any(&SourceColumn::is_ambiguous);
      if (std::ranges::all_of(guessed_, has_one_spelling)) return true;
    }
    return false;
  }

  // Its values are equal exactly when their texts are, codes aside.
  static bool has_one_spelling(const Argument& argument) {
    return !argument.usual || (argument.usual->is_integer() && !argument.any(&SourceColumn::has_local_spelling));
  }

  bool meet_text() {
    // Times such as `09:05:00` are in order as text too, and `'24:00:00'` can only be text.
    if (needs_order(use_) && !std::ranges::all_of(guessed_, [&](const Argument& each) { return is_plain_time(each); }))
      return false;
    const bool meets_text = has_text_to_meet();
    const auto may_be_text = [&](const Argument& argument) {
      return !type_of(argument).is_variable() && (meets_text || was_text(argument));
    };
    // A bool may be a condition.
    Chosen chosen = those([&](const Argument& each) { return may_be_text(each) && type_of(each) != DType::boolean; });
    if (!would_accept(chosen, DType::text)) chosen = those(may_be_text);
    if (!would_accept(chosen, DType::text)) return false;
    bool has_changed = false;
    for (const Argument* argument : chosen) {
      // Plain integers spell themselves back, so their column can stay as it is.
      if (type_of(*argument).is_integer() && !argument->any(&SourceColumn::has_local_spelling) &&
          !was_text(*argument) && argument->usual) {
        arguments_[argument->index] = convert(arguments_[argument->index], DType::text);
        continue;
      }
      for (const Guess& guess : argument->guesses) has_changed = types_.read_as_text(*guess.column) || has_changed;
    }
    if (has_changed) throw TypeChanged();
    return true;
  }

  void find_values() {
    bool might_be_text = false;
    for (const Argument& argument : guessed_) {
      for (const Guess& guess : argument.guesses) {
        if (guess.is_sampled() && guess.column->filled_share == 0) throw SampleTooSmall();
        require_one_reading(guess);
      }
      if (has_values(argument) && would_accept({&argument})) return take_values({&argument}, false);
      if (!argument.usual) give_type_to_empty(argument);
      might_be_text = might_be_text || (argument.is_sampled() && would_accept({&argument}, DType::text));
    }
    const Chosen all = those([&](const Argument& argument) { return has_values(argument); });
    if (would_accept(all)) return take_values(all, false);
    if (might_be_text) throw SampleTooSmall();
  }

  // A column with no values takes any type that its use needs.
  void give_type_to_empty(const Argument& argument) {
    const auto is_open = [&](const Guess& guess) {
      return guess.column->filled_share == 0 && !guess.column->alternatives.empty() &&
             !types_.stay_text_.contains(guess.column);
    };
    if (!std::ranges::all_of(argument.guesses, is_open)) return;
    for (const DType& type : std::vector(argument.guesses[0].column->alternatives)) {
      if (!would_accept({&argument}, type)) continue;
      for (const Guess& guess : argument.guesses) types_.read_as_values(*guess.column, type);
      throw TypeChanged();
    }
  }

  static void require_one_unit(const Guesses& guesses) {
    const SourceColumn* first = nullptr;
    for (const Guess& guess : guesses) {
      const SourceColumn& column = *guess.column;
      if (column.filled_share == 0) continue;
      if (first == nullptr || (first->style.unit == 0 && column.style.unit != percent_unit)) first = &column;
      const bool is_bare_amount = column.style.unit == 0 && first->style.unit != percent_unit;
      if (column.style.unit != first->style.unit && !is_bare_amount)
        throw PipelineError(
            fmt::format("the columns {} and {} have different units", quote(first->name), quote(column.name)),
            "declare both as f64 to take their numbers as they are");
    }
  }

  void take_values(const Chosen& chosen, bool keeps_codes) {
    Guesses priced;
    for (const Argument* argument : chosen) {
      require_one_unit(argument->guesses);
      std::ranges::copy_if(argument->guesses, std::back_inserter(priced),
                           [](const Guess& guess) { return guess.column->style.unit != 0; });
    }
    if (use_ != Use::other) require_one_unit(priced);
    bool has_changed = false;
    for (const Argument* argument : chosen) {
      const bool stays_text = (keeps_codes && argument->any(&SourceColumn::has_codes)) ||
                              std::ranges::any_of(argument->guesses, [&](const Guess& guess) {
                                return types_.stay_text_.contains(guess.column);
                              });
      for (const Guess& guess : stays_text ? Guesses() : argument->guesses) {
        SourceColumn& column = *guess.column;
        if (column.type != DType::text) continue;
        has_changed = types_.read_as_values(
                          column, DType(column.filled_share == 0 ? *argument->usual : column.alternatives[0])) ||
                      has_changed;
      }
    }
    if (has_changed) throw TypeChanged();
    for (const Argument* argument : chosen) {
      // A later cell cannot widen the type of an expression. Codes have no fractions.
      if (argument->is_sampled() && !argument->any(&SourceColumn::has_codes)) throw SampleTooSmall();
      arguments_[argument->index] = parsed(arguments_[argument->index], argument->guesses, *argument->usual, false);
    }
  }

  bool names_an_instant() const {
    return use_ == Use::match && std::ranges::any_of(arguments_, [](const ExprPtr& argument) {
             return is_spelt(argument) && timestamp_spelt_by(argument->value->text);
           });
  }

  // As text, `02/01/2024` would come before `1/12/2023`, and `9` after `10`.
  void order_by_values() {
    for (const Argument& argument : guessed_) std::ranges::for_each(argument.guesses, require_one_reading);
    const Chosen chosen = those([&](const Argument& each) { return has_plain_values(each); });
    // Whoever writes `code >= '02'` means the text.
    const auto has_codes = [](const Argument* each) {
      return each->any(&SourceColumn::has_codes) && each->usual->is_number();
    };
    const auto is_code = [](const ExprPtr& each) {
      return is_spelt(each) && gx_looks_like_code(as_text(each->value->text));
    };
    if (std::ranges::any_of(chosen, has_codes) && std::ranges::any_of(arguments_, is_code)) return;
    if (would_accept(chosen) && !text_has_their_order(*chosen[0])) take_values(chosen, true);
  }

  // So it is with codes of one width. They are parsed all the same where that loses nothing and saves a scan.
  bool text_has_their_order(const Argument& argument) const {
    const bool is_alone = std::ranges::count_if(arguments_, [](const ExprPtr& each) { return !each->exact; }) == 1;
    if (!is_alone || arguments_[0] != arguments_[argument.index] || argument.guesses.size() != 1 ||
        !argument.any(&SourceColumn::has_codes) || !argument.any(&SourceColumn::has_one_width))
      return false;
    if (!argument.is_sampled()) return true;
    if (use_ == Use::order && argument.usual->is_integer() && !argument.any(&SourceColumn::is_dirty)) return false;
    throw SampleTooSmall();
  }

  // `1.5` and `1.50` are equal, whether or not some other cell is dirty.
  void match_by_values() {
    for (const Argument& argument : guessed_) {
      if (argument.any(&SourceColumn::has_many_styles)) std::ranges::for_each(argument.guesses, require_one_reading);
    }
    const Chosen chosen = those([&](const Argument& argument) { return has_plain_values(argument); });
    const auto has_many_spellings = [&](const Argument* argument) {
      return !argument->any(&SourceColumn::has_codes) &&
             (argument->any(&SourceColumn::has_many_styles) || (guessed_.size() > 1 && !has_one_spelling(*argument)));
    };
    if (std::ranges::any_of(chosen, has_many_spellings) && would_accept(chosen)) take_values(chosen, false);
  }

  // If text would do, a later cell that does not fit may still make the column text.
  void note_reliance() const {
    const Chosen typed = those([&](const Argument& argument) { return type_of(argument) != DType::text; });
    Chosen together = typed;
    std::erase_if(together,
                  [&](const Argument* argument) { return use_ == Use::merge && type_of(*argument) == DType::boolean; });
    const bool takes_all_as_text = use_ != Use::other && would_accept(together, DType::text);
    for (const Argument* argument : typed) {
      const bool takes_text = (takes_all_as_text && std::ranges::count(together, argument) != 0) ||
                              (use_ == Use::other && would_accept({argument}, DType::text));
      for (const Guess& guess : argument->guesses) {
        if (guess.column->type != DType::text && (!takes_text || (needs_order(use_) && !guess.source->can_reread())))
          guess.column->strictness = TypeStrictness::relied_on;
      }
    }
  }

  // `NA` among numbers is null, though some other cell has made the column text.
  void drop_null_words() {
    const auto may_have_some = [](const Guess& guess) {
      return guess.column->type == DType::text && !guess.source->options.nulls &&
             (guess.column->filled_share < 1 || !guess.source->is_settled);
    };
    const bool names_null_word = std::ranges::any_of(arguments_, [](const ExprPtr& argument) {
      return is_spelt(argument) && gx_spells_null(as_text(argument->value->text));
    });
    for (const Argument& argument : guessed_) {
      const bool is_of_values = has_plain_values(argument) || argument.any(&SourceColumn::is_ambiguous);
      if (is_of_values && !names_null_word && std::ranges::any_of(argument.guesses, may_have_some))
        arguments_[argument.index] = without_null_words(arguments_[argument.index]);
    }
  }

  GuessedTypes& types_;
  std::span<ExprPtr> arguments_;
  const Acceptance& accepts_;
  Use use_;
  std::vector<Argument> guessed_;
};

void GuessedTypes::adapt(std::span<ExprPtr> arguments, const Acceptance& accepts, Use use) {
  Adaptation(*this, arguments, accepts, use).run();
}

}  // namespace graphynx
