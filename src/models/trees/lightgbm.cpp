#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "base/utf8.hpp"
#include "formats/document.hpp"
#include "models/ops/ops.hpp"
#include "models/trees/boosted.hpp"

namespace graphynx {
namespace {

// The lines `key=value` of the head, or of one tree.
using Section = std::map<std::string_view, std::string_view>;

// LightGBM takes anything this small for zero.
constexpr f64 zero_size = 1e-35F;
enum class Missing : u8 { none, zero, nan };

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const auto word : text | std::views::split(' ')) words.push_back(repair_utf8({word.begin(), word.end()}));
  return words;
}

std::vector<f64> list_of(Section& tree, std::string_view name, std::size_t size) {
  std::vector<f64> numbers = numbers_in(tree[name]);
  require_sound_trees(numbers.size() == size);
  return numbers;
}

// A value is cut to an integer, so all above -1 count as category 0.
std::vector<std::pair<f64, f64>> categories_in(std::span<const f64> bit_words) {
  std::vector<std::pair<f64, f64>> ranges;
  for (u32 category = 0; category < 32 * bit_words.size(); ++category) {
    require_sound_trees(bit_words[category / 32] >= 0 && bit_words[category / 32] <= UINT32_MAX);
    if ((static_cast<u32>(bit_words[category / 32]) >> category % 32 & 1) == 0) continue;
    ranges.push_back(values_of_category(category));
    if (category == 0) ranges.back().first = -threshold_below(1);
  }
  return ranges;
}

void set_missing(Tree::Node& node, Missing missing, bool goes_left) {
  const f64 limit = node.threshold;
  node.missing_goes_left = missing == Missing::none ? 0 <= limit : goes_left;
  if (missing != Missing::zero) return;
  node.ranges = {
      {{-gx_infinity(), std::min(limit, threshold_below(-zero_size))}, {-threshold_below(-zero_size), limit}}};
  if (goes_left) node.ranges->emplace_back(-zero_size, zero_size);
}

// Splits come first, and then the leaves.
Tree tree_of(Section& given, u32 output, std::size_t features) {
  if (given["is_linear"] == "1")
    throw PipelineError("its leaves are linear models, which are not supported", "train it without `linear_tree`");
  const std::vector<f64> values = numbers_in(given["leaf_value"]);
  require_sound_trees(!values.empty());
  const std::size_t splits = values.size() - 1;
  const std::vector<f64> indices = list_of(given, "split_feature", splits);
  const std::vector<f64> thresholds = list_of(given, "threshold", splits);
  const std::vector<f64> kinds = list_of(given, "decision_type", splits);
  const std::array children{list_of(given, "left_child", splits), list_of(given, "right_child", splits)};
  const std::vector<f64> bounds = numbers_in(given["cat_boundaries"]);
  const std::vector<f64> bit_words = numbers_in(given["cat_threshold"]);
  const auto place_of = [&](f64 child) {
    return child >= 0 ? index_below(child, splits) : static_cast<u32>(splits) + index_below(-1 - child, values.size());
  };

  Tree tree{{}, output};
  for (std::size_t at = 0; at < splits; ++at) {
    Tree::Node& node = tree.nodes.emplace_back();
    node = {{},    index_below(indices[at], features), thresholds[at],           {},
            false, place_of(children[0][at]),          place_of(children[1][at])};
    const u32 kind = index_below(kinds[at], 12);
    if ((kind & 1) == 0) {
      set_missing(node, static_cast<Missing>(kind >> 2), (kind & 2) != 0);
      continue;
    }
    const u32 end = index_below(bounds[index_below(thresholds[at] + 1, bounds.size())], bit_words.size() + 1);
    node.ranges = categories_in(std::span(bit_words).first(end).subspan(
        index_below(bounds[index_below(thresholds[at], bounds.size())], end + 1)));
  }
  for (const f64 value : values) tree.nodes.push_back({{value}});
  return tree;
}

void set_objective(std::string_view line, BoostedTrees& model) {
  const std::string_view name = line.substr(0, line.find(' '));
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  const std::size_t slope_at = line.find("sigmoid:");
  const std::vector<f64> slopes = numbers_in(
      slope_at == std::string_view::npos ? "1" : line.substr(slope_at + 8, line.find(' ', slope_at) - slope_at - 8));
  require_sound_trees(slopes.size() == 1);
  if (is_among({"binary", "cross_entropy", "multiclassova"})) {
    model.link = [slope = slopes[0]](const nn::Value& margin) { return nn::sigmoid(margin * slope); };
    model.task = name == "multiclassova" ? BoostedTrees::Task::multiclass : BoostedTrees::Task::binary;
  } else if (name == "multiclass") {
    model.link = [](const nn::Value& margin) { return nn::softmax(margin); };
    model.task = BoostedTrees::Task::multiclass;
  } else if (is_among({"poisson", "gamma", "tweedie"})) {
    model.link = nn::exp;
  } else if (name == "cross_entropy_lambda") {
    model.link = nn::softplus;
  } else if (line.ends_with(" sqrt")) {
    model.link = [](const nn::Value& margin) { return margin * nn::abs(margin); };
  } else if (!is_among({"", "custom", "regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank",
                        "rank_xendcg"})) {
    throw PipelineError(fmt::format("its objective {} is not supported", quote(name)));
  }
}

std::string_view rest_of_line(std::string_view text, std::string_view start) {
  const std::size_t at = text.rfind(start);
  return at == std::string_view::npos ? ""
                                      : text.substr(at + start.size(), text.find('\n', at + 1) - at - start.size());
}

std::vector<std::size_t> categorical_features_in(std::string_view tail, const std::vector<std::string>& infos) {
  std::vector<std::size_t> features;
  const std::string_view setting = rest_of_line(tail, "\n[categorical_feature:");
  if (setting.find_first_not_of("0123456789, ]\r") == std::string_view::npos) {
    for (const f64 feature : numbers_in(setting)) features.push_back(index_below(feature, infos.size()));
  }
  for (std::size_t i = 0; setting.find_first_of("0123456789") == std::string_view::npos && i < infos.size(); ++i) {
    if (!infos[i].starts_with('[') && infos[i] != "none") features.push_back(i);
  }
  std::ranges::sort(features);
  return features;
}

// A feature's info lists the codes that training saw, or has the range of its values in brackets.
std::vector<f64> least_categories(const std::vector<std::string>& infos, const std::vector<Tree>& trees) {
  std::vector<f64> least;
  for (std::string info : infos) {
    f64& own = least.emplace_back();
    std::ranges::replace(info, ':', ' ');
    for (const f64 value : info == "none" ? std::vector<f64>() : numbers_in(info)) {
      const bool is_code = value == std::floor(value) && (value >= 0 || !info.starts_with('['));
      own = std::max(own, is_code ? value + 1 : gx_infinity());
    }
  }
  // A threshold is halfway between two values, or else parts the missing ones from the rest.
  for (const Tree& tree : trees) {
    for (const Tree::Node& node : tree.nodes) {
      if (node.values.empty() && node.feature < least.size() && std::abs(std::remainder(node.threshold, 0.5)) > 1e-6 &&
          node.threshold < INT32_MAX)
        least[node.feature] = gx_infinity();
    }
  }
  return least;
}

// A data frame's categories are listed by column, with no names. Those columns are usually the categorical features,
// but an ordered one is not, and a column of integers may be.
void add_categories(std::string_view tail, Section& head, const std::vector<Tree>& trees, LoadedModel& loaded) {
  const std::string_view listed = rest_of_line(tail, "\npandas_categorical:");
  const std::vector<Document> stored = listed.empty() ? std::vector<Document>() : Document::parse(listed, false).items;
  if (stored.empty()) return;
  const std::vector<std::string> infos = words_of(head["feature_infos"]);
  const std::vector<std::size_t> categorical = categorical_features_in(tail, infos);
  loaded.least_categories = least_categories(infos, trees);
  for (std::size_t i = 0; i < stored.size(); ++i)
    loaded.category_lists.push_back({categories_listed(stored[i]), categorical.size() == stored.size()
                                                                       ? std::optional(categorical[i])
                                                                       : std::nullopt});
}

}  // namespace

LoadedModel import_lightgbm(std::string_view text) {
  const std::size_t end = text.find("\nend of trees");
  require_sound_trees(end != std::string_view::npos);
  std::vector<Section> sections(1);
  for (const auto part : text.substr(0, end) | std::views::split('\n')) {
    std::string_view line(part.begin(), part.end());
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with("Tree=")) sections.emplace_back();
    const std::size_t equals = std::min(line.find('='), line.size());
    sections.back()[line.substr(0, equals)] = line.substr(std::min(equals + 1, line.size()));
  }
  Section& head = sections[0];
  BoostedTrees model{DType::f64, index_below(list_of(head, "max_feature_idx", 1)[0], 1 << 24) + 1};
  model.base.resize(index_below(list_of(head, "num_tree_per_iteration", 1)[0] - 1, 1 << 16) + 1);
  for (Section& tree : std::span(sections).subspan(1))
    model.trees.push_back(tree_of(tree, static_cast<u32>(model.trees.size() % model.base.size()), model.features));
  set_objective(head["objective"], model);
  // A random forest's margin is still the sum.
  if (head.contains("average_output"))
    model.link = [link = model.link, rounds = model.trees.size() / model.base.size()](const nn::Value& sum) {
      return link(sum / rounds);
    };

  LoadedModel loaded = model.finish();
  loaded.feature_names = words_of(head["feature_names"]);
  loaded.has_underscores_for_spaces = true;
  if (!loaded.feature_names.empty() && loaded.feature_names[0] == "Column_0") loaded.feature_names.clear();
  add_categories(text.substr(end), head, model.trees, loaded);
  return loaded;
}

}  // namespace graphynx
