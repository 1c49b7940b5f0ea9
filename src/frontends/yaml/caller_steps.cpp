#include "frontends/yaml/caller_steps.hpp"

#include "base/errors.hpp"
#include "frontends/yaml/file_options.hpp"
#include "frontends/yaml/step_kinds.hpp"

namespace graphynx::pipeline {
namespace {

const ArrowInput* table_named(const std::string& name, const StepContext& context) {
  const auto found = context.options->tables.find(name);
  return found != context.options->tables.end() ? &found->second : nullptr;
}

}  // namespace

Flow read(const Item& step, const StepContext& context) {
  ReadOptions options = read_options_of(step, context.folder);
  const std::span<const Item> given = path_item(step).list();
  if (given.empty()) throw step.error("the list of files to read is empty");
  if (const ArrowInput* table = given.size() == 1 ? table_named(given[0].text(), context) : nullptr)
    return context.builder->read(*table, std::move(options));
  std::vector<std::filesystem::path> paths;
  for (const Item& path : given) paths.push_back(path_named_by(path, context.folder));
  return context.builder->read_all(std::move(paths), std::move(options));
}

Flow input(const Item& step, const StepContext& context) {
  const std::string name = step.find("name") != nullptr ? step.at("name").text() : "input";
  Schema schema = columns_in(step.at("schema"));
  const ArrowInput* table = table_named(name, context);
  if (table == nullptr) return context.builder->input(name, std::move(schema));
  ReadOptions options;
  if (const Item* rejects = step.find("rejects")) options.rejects = path_named_by(*rejects, context.folder);
  options.fixed = std::move(schema);
  return context.builder->read(*table, std::move(options));
}

Flow output(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.output(step.text()); }

Flow call(const Flow& flow, const Item& step, const StepContext& context) {
  const Item& name = step.at("function");
  const auto function = context.options->functions.find(name.text());
  if (function == context.options->functions.end())
    throw name.error("this step calls " + quote(name.text()) + ", and no such function was given",
                     "run the pipeline from Python or C++, with the function among its `functions`");
  return flow.call(function->second, step.at("inputs").texts(), columns_in(step.at("outputs")));
}

}  // namespace graphynx::pipeline
