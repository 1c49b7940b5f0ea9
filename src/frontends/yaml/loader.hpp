#pragma once

#include <deque>
#include <graphynx/pipeline.hpp>
#include <set>

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

// A fitted folder stands for the pipeline file in it.
inline constexpr std::string_view file_in_folder = "pipeline.yaml";
std::filesystem::path pipeline_file(const std::filesystem::path& path);

// A pipeline file, with its params filled in.
struct File {
  std::filesystem::path path;
  Item flows;
  std::map<std::string, Item> params;
  // Sets its flows apart from those of other files: "clean.yaml#". Empty for the main file.
  std::string prefix;
};

// Gives a builder the flows of a file, and those that they use from other files.
class Loader {
 public:
  struct AddedFlow {
    std::string name;
    const File* file;
    const Item* steps;
  };

  Loader(const std::filesystem::path& path, const Item& root, PipelineOptions options);

  GraphBuilder& builder() { return builder_; }
  const PipelineOptions& options() const { return options_; }
  const File& main_file() const { return files_.front(); }
  const std::vector<AddedFlow>& flows() const { return flows_; }
  // The builder's name for the flow that each item refers to.
  const std::map<const Item*, std::string>& references() const { return references_; }

  static const Item& flow_in(const File& file, const std::string& name, const Item& user);

 private:
  const File& open(const std::filesystem::path& path, const Item& root,
                   const std::map<std::string, std::string>& overrides, std::string prefix);
  std::string add_flow(const File& file, const Item& flow);
  std::string follow(const File& file, const Item& reference);

  GraphBuilder builder_;
  PipelineOptions options_;
  std::deque<File> files_;
  std::vector<AddedFlow> flows_;
  std::set<std::string> added_;
  std::map<const Item*, std::string> references_;
  // From the main file to the one being read.
  std::vector<std::filesystem::path> open_files_;
};

}  // namespace graphynx::pipeline
