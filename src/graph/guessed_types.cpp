#include "graph/guessed_types.hpp"

#include <algorithm>

namespace graphynx {
namespace {

std::vector<ExprPtr> with_type(Arguments arguments, std::size_t index, const DType& type) {
  std::vector<ExprPtr> trial(arguments.begin(), arguments.end());
  trial[index] = make_column(trial[index]->column, trial[index]->name, type);
  return trial;
}

void adopt(SourceColumn& column, DType type) {
  column.type = std::move(type);
  column.latitude = Latitude::relied_on;
  column.alternatives.clear();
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
    for (const DType& alternative : guess->column->alternatives) {
      if (!accepts(with_type(arguments, i, alternative))) continue;
      adopt(*guess->column, alternative);
      throw TypeChanged();
    }
    const bool is_sampled = !guess->source->is_settled && guess->source->can_reread();
    might_be_text = might_be_text || (is_sampled && accepts(with_type(arguments, i, DType::text)));
  }
  change_all_if_accepted(arguments, accepts, false);
  if (might_be_text) throw SampleTooSmall();
}

void GuessedTypes::observe(Arguments arguments, const Acceptance& accepts, bool orders) {
  if (!accepts(arguments)) return find_acceptable_types(arguments, accepts);
  const auto is_text_literal = [](const ExprPtr& each) { return each->is_flexible && each->type == DType::text; };
  if (orders && std::ranges::none_of(arguments, is_text_literal)) change_all_if_accepted(arguments, accepts, true);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Guess* guess = guess_for(*arguments[i]);
    if (guess == nullptr || guess->column->type == DType::text) continue;
    if (orders || !accepts(with_type(arguments, i, DType::text))) guess->column->latitude = Latitude::relied_on;
  }
}

void GuessedTypes::observe_keys(Arguments keys, const Acceptance& accepts) {
  const bool all_guessed = std::ranges::all_of(keys, [&](const ExprPtr& key) {
    const Guess* guess = guess_for(*key);
    return guess != nullptr && guess->column->latitude == Latitude::guessed;
  });
  if (!all_guessed || !accepts(keys)) observe(keys, accepts, false);
}

}  // namespace graphynx
