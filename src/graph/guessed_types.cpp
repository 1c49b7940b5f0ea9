#include "graph/guessed_types.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"

namespace graphynx {
namespace {

void adopt(SourceColumn& column, DType type) {
  column.type = std::move(type);
  column.latitude = Latitude::relied_on;
  column.alternatives.clear();
}

void refuse_if_ambiguous(const SourceColumn& column) {
  if (column.is_ambiguous)
    throw PipelineError("the column " + quote(column.name) + " can be read in two ways", column.note);
}

}  // namespace

std::shared_ptr<Source> GuessedTypes::source_for(std::size_t step, const Source& original) {
  std::shared_ptr<Source>& copy = sources_[step];
  if (!copy) copy = std::make_shared<Source>(original);
  return copy;
}

void GuessedTypes::track(ColumnId column, Source& source, std::size_t position) {
  if (source.columns[position].latitude != Latitude::declared) columns_[column] = {&source, &source.columns[position]};
}

void GuessedTypes::track_copy(ColumnId column, ColumnId original) {
  if (const auto found = columns_.find(original); found != columns_.end())
    columns_.emplace(column, Guess(found->second));
}

const GuessedTypes::Guess* GuessedTypes::guess_for(const Expr& expr) const {
  const auto found = expr.is_whole_column() ? columns_.find(expr.column) : columns_.end();
  return found == columns_.end() ? nullptr : &found->second;
}

bool GuessedTypes::read_as(const Expr& column, const DType& type) {
  const Guess* guess = guess_for(column);
  if (guess == nullptr || guess->column->latitude != Latitude::guessed) return column.type == type;
  SourceColumn& read = *guess->column;
  const bool changes = read.type != type;
  if (type != DType::text) {
    if (read.is_ambiguous && !guess->source->is_settled && guess->source->can_reread()) throw SampleTooSmall();
    refuse_if_ambiguous(read);
    adopt(read, type);
  } else if (changes) {
    read.alternatives = {std::exchange(read.type, type)};
  }
  if (changes) throw TypeChanged();
  return true;
}

void GuessedTypes::change_all_if_accepted(Arguments arguments, const Acceptance& accepts, bool only_dirty) {
  std::vector<ExprPtr> trial(arguments.begin(), arguments.end());
  std::map<SourceColumn*, DType> changes;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Guess* guess = guess_for(*arguments[i]);
    if (guess == nullptr || guess->column->type != DType::text || guess->column->alternatives.empty()) continue;
    if (only_dirty && !guess->column->is_dirty) continue;
    changes[guess->column] = guess->column->alternatives[0];
    trial = with_type(trial, i, guess->column->alternatives[0]);
  }
  if (changes.empty() || !accepts(trial)) return;
  for (const auto& [column, type] : changes) adopt(*column, type);
  throw TypeChanged();
}

void GuessedTypes::find_acceptable_types(Arguments arguments, const Acceptance& accepts) {
  bool might_be_text = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Guess* guess = guess_for(*arguments[i]);
    if (guess == nullptr) continue;
    const bool is_sampled = !guess->source->is_settled && guess->source->can_reread();
    if (is_sampled && (guess->column->filled_share == 0 || guess->column->is_ambiguous)) throw SampleTooSmall();
    refuse_if_ambiguous(*guess->column);
    for (const DType& alternative : guess->column->alternatives) {
      if (!accepts(with_type(arguments, i, alternative))) continue;
      adopt(*guess->column, alternative);
      throw TypeChanged();
    }
    might_be_text = might_be_text || (is_sampled && accepts(with_type(arguments, i, DType::text)));
  }
  change_all_if_accepted(arguments, accepts, false);
  if (might_be_text) throw SampleTooSmall();
}

void GuessedTypes::observe(Arguments arguments, const Acceptance& accepts, bool orders) {
  if (!accepts(arguments)) return find_acceptable_types(arguments, accepts);
  const auto spells_instant = [](const ExprPtr& each) {
    return each->is_flexible && each->type == DType::text &&
           parse_word(DType::timestamp, each->value->text, Latitude::declared);
  };
  const bool compares = orders || std::ranges::any_of(arguments, spells_instant);
  if (compares) change_all_if_accepted(arguments, accepts, true);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Guess* guess = guess_for(*arguments[i]);
    // As text, `02/01/2024` would come before `1/12/2023`.
    if (guess != nullptr && guess->column->is_ambiguous && compares) {
      if (!guess->source->is_settled && guess->source->can_reread()) throw SampleTooSmall();
      refuse_if_ambiguous(*guess->column);
    }
    if (guess == nullptr || guess->column->type == DType::text) continue;
    if (orders || !accepts(with_type(arguments, i, DType::text))) guess->column->latitude = Latitude::relied_on;
  }
}

bool GuessedTypes::observe_keys(Arguments keys, const Acceptance& accepts) {
  const Guess* left = guess_for(*keys[0]);
  const Guess* right = guess_for(*keys[1]);
  if (left != nullptr && right != nullptr) {
    const auto are_codes = [](const SourceColumn& text, const SourceColumn& integers) {
      return text.type == DType::text && !text.alternatives.empty() && text.alternatives[0].is_integer() &&
             integers.type.is_integer() && integers.filled_share != 0;
    };
    if (are_codes(*left->column, *right->column) || are_codes(*right->column, *left->column)) return true;
    const bool may_become_codes = keys[0]->type.is_integer() && keys[1]->type.is_integer();
    const bool are_open = left->column->latitude == Latitude::guessed && right->column->latitude == Latitude::guessed;
    if (may_become_codes || (are_open && accepts(keys))) return false;
  }
  observe(keys, accepts, false);
  return false;
}

}  // namespace graphynx
