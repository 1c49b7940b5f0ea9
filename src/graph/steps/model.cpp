#include <graphynx/nn/model.hpp>

#include "graph/bound_model.hpp"
#include "graph/model_columns.hpp"
#include "graph/steps/support.hpp"

// `model`: scores each row. graph/model_columns.hpp finds the columns that the model takes and gives.
namespace graphynx {
namespace {

Step::Action parse_model(const Item& step, const StepContext& context) {
  ModelOptions options;
  if (const Item* inputs = step.find("inputs")) options.inputs = inputs->pairs();
  if (const Item* outputs = step.find("outputs")) options.outputs = outputs->pairs();
  if (const Item* features = step.find("features")) {
    const bool is_automatic = features->kind == Item::Kind::scalar && features->text() == "auto";
    options.features = is_automatic ? std::vector<std::string>() : features->texts();
    if (!is_automatic && options.features->empty())
      throw features->error("`features` is empty", "list columns, or write `auto`");
  }
  if (const Item* categorical = step.find("categorical")) options.categorical = categorical->texts();
  if (const Item* categories = step.find("categories")) {
    for (const Item& column : categories->entries()) options.categories.emplace_back(column.key, column.texts());
  }
  for (const Item& input : step.find("shapes") != nullptr ? step.at("shapes").entries() : std::span<const Item>()) {
    std::vector<std::int64_t>& dims = options.shapes.emplace_back(input.key, std::vector<std::int64_t>()).second;
    for (const Item& dim : input.list()) dims.push_back(static_cast<std::int64_t>(dim.count()));
  }
  if (const Item* runtime = step.find("runtime"))
    options.runtime = pipeline::named<ModelRuntime>(*runtime, {"auto", "native", "onnxruntime", "torch"});
  if (const Item* precision = step.find("precision"))
    options.precision = DType::parse(precision->choice({"f32", "f16", "bf16"}));
  if (const Item* provider = step.find("provider")) options.provider = provider->text();
  if (const Item* settings = step.find("provider_options")) options.provider_options = settings->pairs();
  if (const Item* batch = step.find("batch")) options.batch = batch->count();
  return ModelStep{path_named_by(path_item(step), context.folder), std::move(options)};
}

void bind_step(StepBinder& binder, const ModelStep& step) { StepBinder::ModelColumns(binder, step).bind(); }

NodeTraits traits_of(const Model& model) {
  return {.execution = model.is_fused ? NodeExecution::fused : NodeExecution::own_stage,
          .rows = NodeRows::kept,
          .in_parts = InParts::independent,
          .can_fault = true};
}

void visit_parts(Model& model, NodeVisitor& visitor) {
  visitor.expressions(model.inputs);
  visitor.all_defined(model.outputs);
}

TextLines describe_node(const Model& model, const NodeText& text) {
  const Engine& engine = *model.bound->engine;
  return {fmt::format("{} of {}", engine.model->name, NodeText::listed(model.inputs)), engine.describe(),
          "adds " + text.all_typed(model.outputs)};
}

bool trim_node(Model& model, const ColumnSet& needed) { return erase_unneeded(model.outputs, needed); }

}  // namespace

constinit const StepKind<ModelStep> ModelStep::kind{
    .name = "model",
    .forms = {{.name = "model",
               .parse = parse_model,
               .keys = "path inputs outputs features categorical categories shapes runtime precision provider "
                       "provider_options batch",
               .takes = "A path, or `path` and the [options](models.md#options)"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Model> Model::kind{
    .name = "model",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .trim = trim_node,
};

Flow Flow::model(const nn::Model& model, ModelOptions options) const {
  return {builder_, builder_->add(ModelStep{{}, std::move(options), model.state()}, {step_})};
}

Flow Flow::model(std::filesystem::path path, ModelOptions options) const {
  return {builder_, builder_->add(ModelStep{std::move(path), std::move(options)}, {step_})};
}

}  // namespace graphynx
