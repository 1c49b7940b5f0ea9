#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "expr/typing.hpp"
#include "graph/category_keys.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {
namespace {

// The type other than text whose spellings they all are.
std::optional<DType> type_spelt_by(const std::vector<std::string>& categories) {
  for (const DType::Id type : {DType::i64, DType::f64, DType::boolean, DType::date}) {
    if (std::ranges::all_of(categories, [&](const std::string& each) { return is_spelling_of(type, each); }))
      return type;
  }
  return {};
}

}  // namespace

Pack::Feature StepBinder::bind_one_hot(const TensorValue& value) {
  const std::vector<std::string>& categories = *value.categories;
  Pack::Feature part{bind_expression(parse_expression(with_name_quoted(value.expression)), *this)};
  require_scalar(*part.value);
  if (categories.empty()) throw PipelineError(fmt::format("the one-hot of `{}` has no categories", value.expression));
  const Acceptance accepts = [&](Arguments given) {
    return std::ranges::all_of(categories,
                               [&](const std::string& each) { return parse_scalar(given[0]->type, each).has_value(); });
  };
  if (!accepts(Arguments(&part.value, 1)) && !are_words(categories_spelt(categories)))
    guesses_.read_as(*part.value, DType::text);
  observe(Arguments(&part.value, 1), accepts);
  // A stray cell has made the column text, and must not keep `1.0` in another from being the category 1.
  const SourceColumn* guess = part.value->type == DType::text ? guessed_source_of(graph_, *part.value) : nullptr;
  if (const std::optional<DType> type = guess != nullptr ? type_spelt_by(categories) : std::nullopt)
    part.value = call("coalesce", {convert(convert(part.value, *type, try_cast_function()), DType::text), part.value});

  std::set<std::pair<u64, std::string>> seen;
  for (const std::string& category : categories) {
    const std::optional<Scalar> scalar = parse_scalar(part.value->type, category);
    if (!scalar) {
      throw PipelineError(
          fmt::format("the category {} is not a value of {}", quote(category), describe_typed(*part.value)),
          "correct it, or declare the column as text");
    }
    if (!seen.emplace(scalar->word, scalar->text).second) {
      throw PipelineError(
          fmt::format("the categories of {} have {} twice", describe_typed(*part.value), quote(category)),
          "if two differ only in their spelling, declare the column as text");
    }
    part.categories.push_back(*scalar);
  }
  return part;
}

void StepBinder::bind_padded(const TensorValue& value, const DType& dtype, Pack& pack) {
  const auto& [size, fill_text] = *value.padding;
  const ExprPtr list = bind_expression(parse_expression(with_name_quoted(value.expression)), *this);
  require(list, [](const DType& type) { return type == DType::list; }, "a list");
  if (size == 0 || size > 65'536) throw PipelineError("a list is padded to from 1 to 65,536 elements");
  const ExprPtr fill = convert(bind_expression(parse_expression(fill_text), *this), dtype, cast_function());
  for (std::size_t place = 1; place <= size; ++place) {
    const ExprPtr element = call("list_extract", {list, make_literal(DType::i64, Scalar{place})});
    if (!can_cast(element->type, dtype))
      throw PipelineError(fmt::format("the elements of {} cannot become {}", describe_typed(*list), dtype.name()));
    pack.parts.push_back({call("coalesce", {convert(element, dtype), fill})});
  }
}

void StepBinder::bind(const TensorStep& step) {
  const DType& dtype = step.options.dtype;
  if (!is_machine_number(dtype)) throw PipelineError("a tensor holds integers, floats or bools, not " + dtype.name());
  if (step.options.nulls_as_nan && !dtype.is_float()) {
    throw PipelineError(dtype.name() + " has no NaN for nulls to become",
                        "use a float dtype, or fill nulls with `coalesce`");
  }
  Pack pack{0, {}, step.options.nulls_as_nan};
  for (const TensorValue& value : step.values) {
    if (value.categories) {
      pack.parts.push_back(bind_one_hot(value));
      continue;
    }
    if (value.padding) {
      bind_padded(value, dtype, pack);
      continue;
    }
    for (const NamedValue& each : expand(parse_select_item(with_name_quoted(value.expression)))) {
      if (each.value->width != 1 && each.value->type == dtype) {
        pack.parts.push_back({each.value});
        continue;
      }
      for (u32 i = 0; i < each.value->width; ++i) {
        const ExprPtr element = each.value->width == 1 ? as_countable(each.value, *this) : make_element(*each.value, i);
        require(element, is_countable, "a number or a bool");
        pack.parts.push_back({convert(element, dtype)});
      }
    }
  }
  i64 width = 0;
  for (const Pack::Feature& part : pack.parts)
    width += static_cast<i64>(std::max(part.value->width, part.categories.size()));
  if (width == 0) throw PipelineError("it has no values", "list at least one");
  pack.column = new_column(step.name, TensorType::column(dtype, width));
  flow_.columns.add_or_replace(step.name, pack.column);
  add_node(flow_, std::move(pack));
}

}  // namespace graphynx
