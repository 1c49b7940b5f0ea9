#include "graph/category_keys.hpp"
#include "graph/steps/support.hpp"

// `tensor`: packs values into one column with many elements in a row.
namespace graphynx {
namespace {

TensorValue tensor_value(const Item& value) {
  if (value.kind != Item::Kind::map) return value.text();
  if (const Item* list = value.find("pad")) {
    value.allow_keys({"pad", "to", "with"});
    const Item* fill = value.find("with");
    return padded(list->text(), value.at("to").count(), fill != nullptr ? fill->text() : "0");
  }
  value.allow_keys({"one_hot", "of"});
  return one_hot(value.at("one_hot").text(), value.at("of").texts());
}

Step::Action parse_tensor(const Item& step, const StepContext& /*context*/) {
  TensorOptions options;
  if (const Item* dtype = step.find("dtype")) options.dtype = type_named_by(*dtype);
  if (const Item* nulls = step.find("nulls")) options.nulls_as_nan = nulls->choice({"reject", "nan"}) == "nan";
  std::vector<TensorValue> values;
  for (const Item& value : step.at("values").list()) values.push_back(tensor_value(value));
  return TensorStep{step.at("name").text(), std::move(values), options};
}

// The type other than text of which all the categories are spellings.
std::optional<DType> type_spelt_by(const std::vector<std::string>& categories) {
  for (const DType::Id type : {DType::i64, DType::f64, DType::boolean, DType::date}) {
    if (std::ranges::all_of(categories, [&](const std::string& each) { return is_spelling_of(type, each); }))
      return type;
  }
  return {};
}

Pack::Feature bind_one_hot(StepBinder& binder, const TensorValue& value) {
  const std::vector<std::string>& categories = *value.categories;
  Pack::Feature part{bind_expression(parse_expression(binder.with_name_quoted(value.expression)), binder)};
  require_scalar(*part.value);
  if (categories.empty()) throw PipelineError(fmt::format("the one-hot of `{}` has no categories", value.expression));
  const Acceptance accepts = [&](Arguments given) {
    return std::ranges::all_of(categories,
                               [&](const std::string& each) { return parse_scalar(given[0]->type, each).has_value(); });
  };
  if (!accepts(Arguments(&part.value, 1)) && !are_words(categories_spelt(categories)))
    binder.guesses().read_as(*part.value, DType::text);
  binder.observe(Arguments(&part.value, 1), accepts);
  // A stray cell has made the column text, and must not keep `1.0` in another from being the category 1.
  const SourceColumn* guess =
      part.value->type == DType::text ? guessed_source_of(binder.graph(), *part.value) : nullptr;
  if (const std::optional<DType> type = guess != nullptr ? type_spelt_by(categories) : std::nullopt)
    part.value =
        binder.call("coalesce", {convert(convert(part.value, *type, try_cast_function()), DType::text), part.value});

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

void bind_padded(StepBinder& binder, const TensorValue& value, const DType& dtype, Pack& pack) {
  const auto& [size, fill_text] = *value.padding;
  const ExprPtr list = bind_expression(parse_expression(binder.with_name_quoted(value.expression)), binder);
  binder.require(list, [](const DType& type) { return type == DType::list; }, "a list");
  if (size == 0 || size > 65'536) throw PipelineError("a list is padded to from 1 to 65,536 elements");
  const ExprPtr fill = convert(bind_expression(parse_expression(fill_text), binder), dtype, cast_function());
  for (std::size_t place = 1; place <= size; ++place) {
    const ExprPtr element = binder.call("list_extract", {list, make_literal(DType::i64, Scalar{place})});
    if (!can_cast(element->type, dtype))
      throw PipelineError(fmt::format("the elements of {} cannot become {}", describe_typed(*list), dtype.name()));
    pack.parts.push_back({binder.call("coalesce", {convert(element, dtype), fill})});
  }
}

void bind_step(StepBinder& binder, const TensorStep& step) {
  const DType& dtype = step.options.dtype;
  if (!is_machine_number(dtype)) throw PipelineError("a tensor holds integers, floats or bools, not " + dtype.name());
  if (step.options.nulls_as_nan && !dtype.is_float()) {
    throw PipelineError(dtype.name() + " has no NaN for nulls to become",
                        "use a float dtype, or fill nulls with `coalesce`");
  }
  Pack pack{0, {}, step.options.nulls_as_nan};
  for (const TensorValue& value : step.values) {
    if (value.categories) {
      pack.parts.push_back(bind_one_hot(binder, value));
      continue;
    }
    if (value.padding) {
      bind_padded(binder, value, dtype, pack);
      continue;
    }
    for (const StepBinder::NamedValue& each :
         binder.expand(parse_select_item(binder.with_name_quoted(value.expression)))) {
      if (each.value->width != 1 && each.value->type == dtype) {
        pack.parts.push_back({each.value});
        continue;
      }
      for (u32 i = 0; i < each.value->width; ++i) {
        const ExprPtr element =
            each.value->width == 1 ? as_countable(each.value, binder) : make_element(*each.value, i);
        binder.require(element, is_countable, "a number or a bool");
        pack.parts.push_back({convert(element, dtype)});
      }
    }
  }
  i64 width = 0;
  for (const Pack::Feature& part : pack.parts)
    width += static_cast<i64>(std::max(part.value->width, part.categories.size()));
  if (width == 0) throw PipelineError("it has no values", "list at least one");
  pack.column = binder.new_column(step.name, TensorType::column(dtype, width));
  binder.flow().columns.add_or_replace(step.name, pack.column);
  binder.add_node(binder.flow(), std::move(pack));
}

NodeTraits traits_of(const Pack& pack) {
  NodeTraits traits = row_by_row;
  traits.can_fault = !pack.nulls_as_nan && !pack.passes_nulls;
  return traits;
}

void visit_parts(Pack& pack, NodeVisitor& visitor) {
  visitor.expressions(pack.parts, &Pack::Feature::value);
  if (pack.is_unmatched) visitor.expression(pack.is_unmatched);
  visitor.defined(pack.column);
}

TextLines describe_node(const Pack& pack, const NodeText& text) { return {text.typed(pack.column)}; }

bool trim_node(Pack& pack, const ColumnSet& needed) { return needed.contains(pack.column); }

}  // namespace

constinit const StepKind<TensorStep> TensorStep::kind{
    .name = "tensor",
    .forms = {{.name = "tensor", .parse = parse_tensor, .keys = "name values dtype nulls"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Pack> Pack::kind{
    .name = "tensor",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .trim = trim_node,
};

TensorValue one_hot(std::string expression, std::vector<std::string> categories) {
  TensorValue value(std::move(expression));
  value.categories = std::move(categories);
  return value;
}

TensorValue padded(std::string list, std::size_t size, std::string fill) {
  TensorValue value(std::move(list));
  value.padding = {size, std::move(fill)};
  return value;
}

Flow Flow::tensor(std::string name, std::vector<TensorValue> values, TensorOptions options) const {
  return {builder_, builder_->add(TensorStep{std::move(name), std::move(values), std::move(options)}, {step_})};
}

}  // namespace graphynx
