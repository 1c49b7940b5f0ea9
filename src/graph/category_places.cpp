#include "graph/category_places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "base/strings.hpp"

namespace graphynx {
namespace {

using FeaturePlaces = std::vector<std::size_t>;

std::size_t place_of_feature(const NameIndex& index, const std::vector<std::string>& columns, const std::string& name,
                             std::string_view option) {
  const std::optional<std::size_t> place = index.find(name);
  if (!place)
    throw PipelineError(fmt::format("{} is in `{}`, but is no feature", quote(name), option),
                        suggest(name, columns, "features"));
  return *place;
}

FeaturePlaces places_named(std::span<const CategoryList> lists, const std::vector<std::string>& named,
                           const std::vector<std::string>& columns) {
  const std::string hint = "list those whose type was `category` in the data frame, ordered or not, and no other";
  const NameIndex index(columns);
  std::set<std::size_t> places;
  for (const std::string& name : named) places.insert(place_of_feature(index, columns, name, "categorical"));
  if (!places.empty() && places.size() != lists.size())
    throw PipelineError(fmt::format("the model has the categories of {} columns, but `categorical` lists {}",
                                    lists.size(), places.size()),
                        hint);
  for (auto list = lists.begin(); const std::size_t place : places) {
    if (list->is_placed && list->feature != place)
      throw PipelineError(quote(columns[place]) + " is in `categorical`, but was not so in training", hint);
    ++list;
  }
  return {places.begin(), places.end()};
}

// For each list, the features that it has in some assignment of all the lists to features in their order. A column of
// text must get a list, and one of numbers cannot get words.
std::vector<FeaturePlaces> possible_places(const LoadedModel& model, const std::vector<Contents>& contents) {
  const std::span lists(model.category_lists);
  const std::size_t count = contents.size();
  std::vector<std::vector<bool>> fits(lists.size(), std::vector<bool>(count));
  for (std::size_t list = 0; list < lists.size(); ++list) {
    const bool needs_text = are_words(lists[list].categories);
    for (std::size_t feature = 0; feature < std::min(count, model.least_categories.size()); ++feature)
      fits[list][feature] = model.least_categories[feature] <= static_cast<f64>(lists[list].categories.size()) &&
                            (!needs_text || contents[feature] != Contents::numbers);
  }
  // Whether so many features at one end can hold exactly so many lists at that end.
  const auto sweep = [&](bool is_backward) {
    std::vector<std::vector<bool>> holds(lists.size() + 1, std::vector<bool>(count + 1));
    holds[0][0] = true;
    for (std::size_t taken = 0; taken <= lists.size(); ++taken) {
      for (std::size_t passed = 1; passed <= count; ++passed) {
        const std::size_t feature = is_backward ? count - passed : passed - 1;
        holds[taken][passed] = (holds[taken][passed - 1] && contents[feature] != Contents::text) ||
                               (taken != 0 && holds[taken - 1][passed - 1] &&
                                fits[is_backward ? lists.size() - taken : taken - 1][feature]);
      }
    }
    return holds;
  };
  const std::vector<std::vector<bool>> before = sweep(false);
  const std::vector<std::vector<bool>> after = sweep(true);
  std::vector<FeaturePlaces> places(lists.size());
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (std::size_t feature = 0; feature < count; ++feature) {
      if (fits[list][feature] && before[list][feature] && after[lists.size() - 1 - list][count - 1 - feature])
        places[list].push_back(feature);
    }
  }
  return places;
}

// 0, 1, 2 and so on. Their values reach the model unchanged, whichever feature has the list.
bool are_own_codes(const Categories& categories) {
  std::size_t code = 0;
  return std::ranges::all_of(categories, [&](const Category& each) { return each.spelling == std::to_string(code++); });
}

// Empty if another assignment could give other scores.
FeaturePlaces sure_places(std::span<const CategoryList> lists, const std::vector<FeaturePlaces>& possible) {
  FeaturePlaces places;
  for (const CategoryList& list : lists) {
    const FeaturePlaces& own = possible[places.size()];
    const bool is_harmless =
        list.feature && std::ranges::binary_search(own, *list.feature) && are_own_codes(list.categories);
    if (own.size() != 1 && !is_harmless) return {};
    places.push_back(own.size() == 1 ? own[0] : *list.feature);
  }
  return places;
}

FeaturePlaces places_deduced(const LoadedModel& model, const std::vector<std::string>& columns,
                             const std::function<Contents(std::size_t)>& contents_at) {
  const std::span lists(model.category_lists);
  FeaturePlaces places;
  if (std::ranges::all_of(lists, &CategoryList::is_placed)) {
    for (const CategoryList& list : lists) places.push_back(*list.feature);
    return places;
  }
  // The columns are asked only what the file cannot tell.
  std::vector<Contents> contents(columns.size(), Contents::unknown);
  places = sure_places(lists, possible_places(model, contents));
  if (!places.empty()) return places;
  for (std::size_t place = 0; place < contents.size(); ++place) contents[place] = contents_at(place);
  places = sure_places(lists, possible_places(model, contents));
  if (!places.empty()) return places;

  std::vector<std::string> usual;
  for (const CategoryList& list : lists) {
    if (list.feature && *list.feature < columns.size()) usual.push_back(columns[*list.feature]);
  }
  throw PipelineError(
      "the model does not say which features its lists of categories are for, and their values leave doubt",
      "list the columns whose type was `category` in training: `categorical: [a, b]`" +
          (usual.empty() ? "" : "; unless you set `categorical_feature` yourself, those are " + join(usual, ", ")));
}

std::string end_to_end(const Categories& categories) {
  std::string all;
  for (const Category& each : categories) all += each.spelling;
  return all;
}

Categories checked_against(const CategoryList* stored, const std::string& column,
                           const std::vector<std::string>& spellings) {
  if (spellings.empty()) throw PipelineError("`categories` has none for " + quote(column));
  Categories given = categories_spelt(spellings);
  const bool agrees =
      stored == nullptr || stored->flaw == CategoryList::Flaw::not_stored ||
      (given.size() == stored->categories.size() &&
       (stored->flaw == CategoryList::Flaw::none || end_to_end(given).starts_with(end_to_end(stored->categories))));
  if (!agrees)
    throw PipelineError(fmt::format("the `categories` of {} are not the {} that the model was trained with",
                                    quote(column), stored->categories.size()),
                        "list them all, in the order of the data frame's `cat.categories`");
  return given;
}

void refuse_if_flawed(const CategoryList& list, const std::string& column) {
  const std::string remedy = fmt::format(
      "list them in the order of training, as in `categories: {{{}: [a, b]}}`, or say that the columns hold "
      "their codes: `categorical: []`",
      column);
  if (list.flaw == CategoryList::Flaw::not_stored)
    throw PipelineError(
        fmt::format(
            "{} is categorical, but its categories are not in the model's file: XGBoost stores them from 3.1 on",
            quote(column)),
        remedy);
  if (list.flaw == CategoryList::Flaw::cut_short)
    throw PipelineError(
        fmt::format("the categories of {} are not all ASCII, and XGBoost 3.1 to 3.3 cut such names short",
                    quote(column)),
        remedy);
}

}  // namespace

std::vector<std::optional<Categories>> categories_by_feature(const LoadedModel& model, const ModelOptions& options,
                                                             const std::vector<std::string>& columns,
                                                             const std::function<Contents(std::size_t)>& contents) {
  const std::span lists(model.category_lists);
  const FeaturePlaces places = options.categorical ? places_named(lists, *options.categorical, columns)
                                                   : places_deduced(model, columns, contents);
  std::vector<const CategoryList*> stored(columns.size());
  // Too few columns are refused later, with their count.
  for (std::size_t i = 0; i < places.size() && places[i] < stored.size(); ++i) stored[places[i]] = &lists[i];

  std::vector<std::optional<Categories>> categories(columns.size());
  const NameIndex index(columns);
  for (const auto& [name, spellings] : options.categories) {
    const std::size_t place = place_of_feature(index, columns, name, "categories");
    categories[place] = checked_against(stored[place], name, spellings);
  }
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (categories[place] || stored[place] == nullptr) continue;
    refuse_if_flawed(*stored[place], columns[place]);
    categories[place] = stored[place]->categories;
  }
  return categories;
}

}  // namespace graphynx
