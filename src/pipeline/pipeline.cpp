#include <fmt/format.h>

#include <algorithm>
#include <graphynx/pipeline.hpp>
#include <set>

#include "core/errors.hpp"
#include "pipeline/params.hpp"
#include "pipeline/steps.hpp"
#include "pipeline/version.hpp"
#include "pipeline/yaml.hpp"

namespace graphynx {
namespace pipeline {
namespace {

namespace fs = std::filesystem;

// A pipeline file, with its params filled in.
struct File {
  fs::path path;
  Item flows;
  // Sets its flows apart from those of other files: "clean.yaml#". Empty for the main file.
  std::string prefix;
};

File open(const fs::path& path, const std::map<std::string, std::string>& overrides, std::string prefix) {
  const Item root = read_yaml(path);
  check_version(root);
  root.allow_keys({"graphynx", "params", "flows"});
  Item flows = root.at("flows");
  if (flows.entries().empty()) throw flows.error("there are no flows");
  Params(root, overrides).substitute(flows);
  return {path, std::move(flows), std::move(prefix)};
}

class Loader {
 public:
  Graph load(const fs::path& path, const PipelineOptions& options) {
    const File file = open(path, options.params, "");
    // A pipe has no canonical path, and no file can refer back to it.
    std::error_code ignored;
    open_files_.push_back(fs::canonical(path, ignored));
    for (const Item& flow : file.flows.entries()) add_flow(file, flow);
    if (options.flow.empty()) return builder_.build();
    return builder_.build(flow_in(file, options.flow, file.flows).key);
  }

 private:
  static const Item& flow_in(const File& file, const std::string& name, const Item& user) {
    if (const Item* flow = file.flows.find(name)) return *flow;
    throw user.error(
        fmt::format("there is no flow {}{}", quote(name), file.prefix.empty() ? "" : " in " + file.path.string()),
        suggest(name, file.flows.keys(), "flows"));
  }

  // Adds each flow once, and returns its name in the builder. The builder refuses cycles among flows.
  std::string add_flow(const File& file, const Item& flow) {
    std::string name = file.prefix + flow.key;
    if (added_.insert(name).second) {
      const auto flow_name = [&](const Item& reference) { return follow(file, reference); };
      add_steps(flow, {&builder_, file.path.parent_path(), flow_name}).as(name);
    }
    return name;
  }

  // Another file gives only the flows that are asked for, under its own defaults.
  std::string follow(const File& file, const Item& reference) {
    const std::string& text = reference.text();
    const std::size_t hash = text.rfind('#');
    if (hash == std::string::npos) {
      const Item& flow = flow_in(file, text, reference);
      // The main file's flows are all added, in the order in which they are written.
      return file.prefix.empty() ? text : add_flow(file, flow);
    }

    const fs::path path = resolve_path(text.substr(0, hash), reference, file.path.parent_path());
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
    const File other = open(path, {}, identity.lexically_proximate(open_files_.front().parent_path()).string() + "#");
    open_files_.push_back(identity);
    std::string name = add_flow(other, flow_in(other, text.substr(hash + 1), reference));
    open_files_.pop_back();
    return name;
  }

  GraphBuilder builder_;
  std::set<std::string> added_;
  // From the main file to the one being read.
  std::vector<fs::path> open_files_;
};

}  // namespace
}  // namespace pipeline

Graph load_pipeline(const std::filesystem::path& file, const PipelineOptions& options) {
  return pipeline::Loader().load(file, options);
}

}  // namespace graphynx
