#include "frontends/yaml/loader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/yaml/document.hpp"
#include "frontends/yaml/params.hpp"
#include "frontends/yaml/steps.hpp"
#include "frontends/yaml/version.hpp"
#include "frontends/yaml/yaml.hpp"
#include "graph/builder.hpp"
#include "graph/options/file_options.hpp"

namespace graphynx {
namespace pipeline {

namespace fs = std::filesystem;

fs::path pipeline_file(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path / file_in_folder, ignored) ? path / file_in_folder : path;
}

Loader::Loader(const fs::path& path, const Item& root, PipelineOptions options) : options_(std::move(options)) {
  const File& file = open(path, root, options_.params, "");
  // A pipe has no canonical path, and no file can refer back to it.
  std::error_code ignored;
  open_files_.push_back(fs::canonical(path, ignored));
  for (const Item& flow : file.flows.entries()) add_flow(file, flow);
}

const File& Loader::open(const fs::path& path, const Item& root, const std::map<std::string, std::string>& overrides,
                         std::string prefix) {
  check_version(root);
  root.allow_keys({"graphynx", "params", "flows"});
  Item flows = root.at("flows");
  if (flows.entries().empty()) throw flows.error("there are no flows");
  const Params params(root, overrides, options_.allows_unset_params);
  params.substitute(flows);
  // Taking another file's rows must not replace that file's outputs.
  for (Item& flow : prefix.empty() ? std::span<Item>() : std::span(flows.children))
    std::erase_if(flow.children, [](const Item& step) { return step.kind == Item::Kind::map && step.find("write"); });
  if (!path.empty()) builder_.state().script.pipeline_files.push_back(path);
  return files_.emplace_back(path, std::move(flows), params.values(), std::move(prefix));
}

const Item& Loader::flow_in(const File& file, const std::string& name, const Item& user) {
  if (const Item* flow = file.flows.find(name)) return *flow;
  throw user.error(
      fmt::format("there is no flow {}{}", quote(name), file.prefix.empty() ? "" : " in " + file.path.string()),
      suggest(name, file.flows.keys(), "flows"));
}

// Adds each flow once, and returns its name in the builder. The builder refuses cycles among flows.
std::string Loader::add_flow(const File& file, const Item& flow) {
  std::string name = file.prefix + flow.key;
  if (added_.insert(name).second) {
    flows_.push_back({name, &file, &flow});
    const auto flow_name = [&](const Item& reference) { return references_[&reference] = follow(file, reference); };
    add_steps(flow, name, {builder_, file.path.parent_path(), flow_name, options_});
  }
  return name;
}

// Another file gives only the flows that are asked for, under its own defaults.
std::string Loader::follow(const File& file, const Item& reference) {
  const std::string& text = reference.text();
  const std::size_t hash = text.rfind('#');
  if (hash == std::string::npos) {
    const Item& flow = flow_in(file, text, reference);
    // The main file's flows are all added, in the order in which they are written.
    return file.prefix.empty() ? text : add_flow(file, flow);
  }

  const fs::path path = pipeline_file(resolve_path(text.substr(0, hash), reference, file.path.parent_path()));
  std::error_code failure;
  const fs::path identity = fs::canonical(path, failure);
  if (failure) {
    throw reference.error(fmt::format("cannot open the pipeline file {}: {}", path.string(), failure.message()),
                          "a relative path starts at the folder of the file that names it");
  }
  if (std::ranges::find(open_files_, identity) != open_files_.end()) {
    throw reference.error(fmt::format("{} is part of a cycle of files that use each other", path.string()),
                          "move the flows that they share to a file of their own");
  }
  const File& other =
      open(path, read_yaml(path), {}, identity.lexically_proximate(open_files_.front().parent_path()).string() + "#");
  open_files_.push_back(identity);
  std::string name = add_flow(other, flow_in(other, text.substr(hash + 1), reference));
  open_files_.pop_back();
  return name;
}

}  // namespace pipeline

GraphBuilder load_steps(const std::filesystem::path& file, const PipelineOptions& options) {
  const std::filesystem::path path = pipeline::pipeline_file(file);
  return pipeline::Loader(path, pipeline::read_yaml(path), options).builder();
}

GraphBuilder load_steps(const PipelineItem& root, const PipelineOptions& options) {
  return pipeline::Loader({}, pipeline::item_of(root), options).builder();
}

Graph load_pipeline(const std::filesystem::path& file, const PipelineOptions& options) {
  const std::filesystem::path path = pipeline::pipeline_file(file);
  pipeline::Loader loader(path, pipeline::read_yaml(path), options);
  if (options.flow.empty()) return loader.builder().build();
  return loader.builder().build(
      pipeline::Loader::flow_in(loader.main_file(), options.flow, loader.main_file().flows).key);
}

}  // namespace graphynx
