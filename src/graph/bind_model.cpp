#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "columns/lists.hpp"
#include "expr/typing.hpp"
#include "graph/bound_model.hpp"
#include "graph/category_places.hpp"
#include "graph/model_columns.hpp"

namespace graphynx {
namespace {

ExprPtr list_of_texts(const std::vector<std::string>& texts) {
  ListBuilder list;
  for (const std::string& text : texts) list.add_text(text);
  return make_literal(DType::make_list(DType::text), Scalar{0, std::string(list.finish())});
}

}  // namespace

void StepBinder::ModelColumns::bind() && {
  if (options_.features && !options_.inputs.empty())
    throw PipelineError("it has both `features` and `inputs`", "give one of them");
  if (model_->prefers_features && options_.inputs.empty() && !options_.features) options_.features.emplace();
  ports_ = model_->inputs;
  if (ports_.empty() && !model_->trace) {
    for (const auto& [name, column] : options_.inputs) ports_.push_back({name});
    if (options_.features) ports_.push_back({"input"});
  }
  if (ports_.empty())
    throw PipelineError("no column is given to the model", "name them in order: `inputs: {x: my_column}`");
  for (const auto& [port, dims] : options_.shapes) {
    std::vector<Dim> all{Dim::rows()};
    all.insert(all.end(), dims.begin(), dims.end());
    ports_[port_named(port)].shape = Shape(std::move(all));
  }

  Model node{};
  std::vector<TensorType> types;
  const std::vector<ExprPtr> given = given_columns();
  for (std::size_t i = 0; i < given.size(); ++i) node.inputs.push_back(fitted_to(ports_[i], given[i], types));
  const std::vector<WantedOutput> wanted = wanted_outputs(*model_, options_);
  std::vector<std::string> sources;
  for (const WantedOutput& each : wanted) {
    if (std::ranges::count(sources, each.source.output) == 0) sources.push_back(each.source.output);
  }
  node.bound = std::make_shared<BoundModel>(model_, options_, std::move(sources), std::move(types));
  node.is_fused = node.bound->fused.has_value();
  Project casts;
  for (ExprPtr& input : node.is_fused ? std::span<ExprPtr>() : node.inputs) input = binder_.as_column(input, casts);
  binder_.add_helper(binder_.flow_, std::move(casts));
  add_outputs(std::move(node), wanted);
}

std::size_t StepBinder::ModelColumns::port_named(const std::string& name) const {
  std::vector<std::string> names(ports_.size());
  std::ranges::transform(ports_, names.begin(), &LoadedModel::Input::name);
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw PipelineError("the model has no input " + quote(name), suggest(name, names, "model's inputs"));
  return found - names.begin();
}

// Its own name, unless that is no column's and is what an exporter made of just one.
std::string StepBinder::ModelColumns::column_named_as(const std::string& port) {
  if (binder_.flow_.columns.find(port) != nullptr) return port;
  if (by_identifier_.empty()) {
    for (const std::string& name : binder_.flow_.columns.names()) by_identifier_[as_identifier(name)].push_back(name);
  }
  const std::vector<std::string>& names = by_identifier_[port];
  return names.size() == 1 ? names[0] : port;
}

std::vector<ExprPtr> StepBinder::ModelColumns::given_columns() {
  const bool by_stored_names = options_.features && options_.features->empty();
  // Such a model has an input for each column.
  const bool has_named_inputs =
      by_stored_names && model_->feature_names.empty() && !model_->prefers_features &&
      (ports_.size() > 1 || binder_.flow_.columns.find(column_named_as(ports_[0].name)) != nullptr);
  is_packed_ = options_.features && !has_named_inputs;
  if (is_packed_) return {packed_features()};
  if (!options_.categories.empty() ||
      (options_.categorical ? !options_.categorical->empty() : !model_->category_lists.empty()))
    throw PipelineError("categories are looked up only for `features`",
                        "use that, or say that you give their codes: `categorical: []`");
  std::vector<std::string> names(ports_.size());
  std::ranges::transform(ports_, names.begin(),
                         [&](const LoadedModel::Input& port) { return column_named_as(port.name); });
  for (const auto& [port, name] : options_.inputs) names[port_named(port)] = name;
  std::vector<ExprPtr> columns;
  for (const std::string& name : names) {
    if (options_.inputs.empty() && !has_named_inputs && binder_.flow_.columns.find(name) == nullptr)
      throw PipelineError("no column is given for the model's input " + quote(name),
                          fmt::format("name one: `inputs: {{{}: my_column}}`, or list its `features`", name));
    columns.push_back(given_to(ports_[columns.size()], binder_.column(name), has_named_inputs));
  }
  return columns;
}

// A null in a feature is a missing value.
ExprPtr StepBinder::ModelColumns::given_to(const LoadedModel::Input& port, const ExprPtr& column, bool is_feature) {
  if (!port.dtype) return column;
  const DType& type = *port.dtype;
  if (type == DType::text) {
    const ExprPtr text = as_element(port, 0, column, type);
    return is_feature ? with_nulls_empty(text) : text;
  }
  if (is_feature && type.is_float() && column->width == 1) return pack({{as_element(port, 0, column, type)}}, type);
  // A tensor of the wrong type is refused later.
  if (port.elements.empty() || (column->width != 1 && !holds_all_values_of(type, column->type))) return column;
  std::vector<Pack::Feature> parts;
  parts.reserve(column->width);
  for (u32 element = 0; element < column->width; ++element)
    parts.push_back({as_element(port, element, column->width == 1 ? column : make_element(*column, element), type)});
  const ColumnId checked = binder_.new_column(column->name, {type, binder_.graph_.columns[column->column].type.shape});
  binder_.add_node(binder_.flow_, Pack{.column = checked, .parts = std::move(parts), .passes_nulls = true},
                   Role::helper);
  return binder_.graph_.reference(checked);
}

ExprPtr StepBinder::ModelColumns::add_pack(Pack pack, const TensorType& type) {
  pack.is_for_model = true;
  const ColumnId column = pack.column = binder_.new_column("features", type);
  binder_.add_node(binder_.flow_, std::move(pack), Role::helper);
  return binder_.graph_.reference(column);
}

ExprPtr StepBinder::ModelColumns::pack(std::vector<Pack::Feature> parts, const DType& dtype) {
  const TensorType type = parts.size() == 1 ? TensorType::column(dtype) : TensorType::column(dtype, std::ssize(parts));
  return add_pack({0, std::move(parts), dtype.is_float() && model_->takes_missing_values}, type);
}

std::vector<std::string> StepBinder::ModelColumns::feature_columns() const {
  std::vector<std::string> names;
  for (const ColumnList::Entry& entry : binder_.listed_columns(*options_.features)) names.push_back(entry.name);
  if (options_.features->empty()) names = columns_for_stored_features(*model_, binder_.flow_.columns.names());
  check_features(*model_, names);
  return names;
}

ExprPtr StepBinder::ModelColumns::packed_features() {
  if (ports_.size() != 1)
    throw PipelineError(fmt::format("`features` makes one input, but the model has {}", ports_.size()), "use `inputs`");
  const DType dtype = ports_[0].dtype.value_or(DType::f32);
  std::vector<Pack::Feature> parts;
  const std::vector<std::string> names = feature_columns();
  if (dtype == DType::text && names.size() == 1) return given_to(ports_[0], binder_.column(names[0]), true);
  if (dtype == DType::text)
    throw PipelineError("`features` cannot pack several columns of text into one input",
                        "export the model with an input for each column, as skl2onnx does for a data frame");
  const auto contents = [&](std::size_t place) { return contents_of(binder_.graph_, *binder_.column(names[place])); };
  for (const std::optional<Categories>& categories : categories_by_feature(*model_, options_, names, contents)) {
    const ExprPtr column = binder_.column(names[parts.size()]);
    parts.push_back({as_element(ports_[0], parts.size(), categories ? code_of(column, *categories) : column, dtype)});
  }
  return pack(std::move(parts), dtype);
}

ExprPtr StepBinder::ModelColumns::fitted_to(const LoadedModel::Input& port, const ExprPtr& given,
                                            std::vector<TensorType>& types) {
  const TensorType& held = binder_.graph_.columns[given->column].type;
  types.push_back(type_at(port, given->name, held, is_packed_));
  if (types.back().dtype == DType::text) return text_of(given);
  return given->width == 1 ? number_of(given, types.back().dtype) : given;
}

void StepBinder::ModelColumns::add_outputs(Model node, std::vector<WantedOutput> wanted) {
  const std::shared_ptr<const BoundModel> bound = node.bound;
  const std::vector<std::string>& sources = bound->engine->wanted;
  for (const std::string& name : wanted.empty() ? sources : std::vector<std::string>())
    wanted.push_back({{name, name}, name});
  Project follow_up;
  for (const auto& [source, name] : wanted) {
    const std::string& output = source.output;
    if (options_.outputs.empty() && binder_.flow_.columns.find(name) != nullptr)
      throw PipelineError(fmt::format("the model's output {} would replace a column", quote(name)),
                          fmt::format("name the outputs that you want: `outputs: {{{}: new_name}}`", name));
    const auto port = static_cast<u32>(std::ranges::find(sources, output) - sources.begin());
    const auto& [type, labels] = bound->outputs[port];
    if (type.row_width() == 0 || (type.dtype == DType::text && type.row_width() != 1))
      throw PipelineError(
          fmt::format("the model's output {} is {}, which a column cannot hold", quote(output), type.to_string()));
    node.outputs.push_back(
        {port, binder_.new_column(name, type.row_width() == 1 ? TensorType::column(type.dtype) : type)});
    ExprPtr value = binder_.graph_.reference(node.outputs.back().column);
    if (source.column_of_two && type.row_width() == 2) value = make_element(*value, *source.column_of_two);
    if (source.is_exponential) value = convert(binder_.call("exp", {value}), value->type);
    if (!labels.empty())
      value = binder_.call("list_extract",
                           {list_of_texts(labels), binder_.call("+", {value, make_literal(DType::i64, Scalar{1})})});
    binder_.flow_.columns.add_or_replace(name, binder_.column_for(name, value, follow_up));
  }
  binder_.add_node(binder_.flow_, std::move(node));
  binder_.add_helper(binder_.flow_, std::move(follow_up));
}

}  // namespace graphynx
