#include "models/trees/boosted.hpp"

#include <fast_float/fast_float.h>

#include <graphynx/error.hpp>

#include "base/utf8.hpp"
#include "models/ops/ops.hpp"

namespace graphynx {

void require_sound_trees(bool holds) {
  if (!holds)
    throw PipelineError("the model is damaged: its trees do not fit together", "check that the file is whole");
}

std::vector<f64> numbers_in(std::string_view text) {
  std::vector<f64> numbers;
  for (std::size_t at = 0; (at = text.find_first_not_of(" ,[]\r", at)) != std::string_view::npos;) {
    const auto [end, error] =
        fast_float::from_chars(text.data() + at, text.data() + text.size(), numbers.emplace_back());
    require_sound_trees(error != std::errc::invalid_argument);
    at = end - text.data();
  }
  return numbers;
}

u32 index_below(f64 number, std::size_t end) {
  require_sound_trees(number >= 0 && number < static_cast<f64>(std::min<std::size_t>(end, INT32_MAX)));
  return static_cast<u32>(number);
}

Categories categories_listed(const Document& list) {
  Categories categories;
  std::size_t texts = 0;
  for (const Document::Kind kind : list.kinds) {
    if (kind == Document::Kind::item) {
      categories.push_back({repair_utf8(list.items[texts++].text)});
      continue;
    }
    const std::size_t place = categories.size() - texts;
    // A document holds Infinity as this number.
    const f64 number = list.numbers.at(place);
    categories.push_back({std::abs(number) == 1e308 ? (number < 0 ? "-inf" : "inf") : list.spelling_of(place),
                          kind == Document::Kind::boolean ? Category::Kind::boolean : Category::Kind::number});
  }
  return categories;
}

std::pair<f64, f64> values_of_category(u32 category) { return {category, threshold_below(category + 1.0)}; }

LoadedModel BoostedTrees::finish() const {
  const nn::Value x = nn::input("input", dtype, {Dim::rows(), features});
  const nn::Value known = missing ? nn::where(nn::equal(x, *missing), std::numeric_limits<f64>::quiet_NaN(), x) : x;
  const nn::Value sums = nn::trees(known, std::make_shared<Forest>(trees, base, dtype));
  const nn::Value margin = base.size() == 1 ? nn::squeeze(sums, {1}) : sums;
  const nn::Value score = link(margin);
  const bool is_probability = task == Task::binary || task == Task::multiclass;
  TensorGraph graph{{x.node()},
                    {{is_probability ? "probability" : "prediction", score.node()}, {"margin", margin.node()}}};
  if (task != Task::regression)
    graph.outputs.push_back(
        {"label", (task == Task::multiclass ? nn::argmax(margin, -1) : nn::cast(score > 0.5, DType::i64)).node()});
  LoadedModel model = model_of(std::move(graph), "");
  model.prefers_features = true;
  if (!is_probability)
    model.withheld.push_back({"probability", "its objective gives none", "ask for `prediction` or `margin`"});
  return model;
}

}  // namespace graphynx
