#include <fmt/format.h>

#include <fstream>
#include <graphynx/run.hpp>

#include "base/errors.hpp"
#include "formats/input_files.hpp"
#include "frontends/yaml/document.hpp"
#include "frontends/yaml/fitted_file.hpp"
#include "frontends/yaml/yaml.hpp"
#include "graph/builder.hpp"
#include "io/output_file.hpp"

namespace graphynx {
namespace {

using namespace pipeline;
namespace fs = std::filesystem;

constexpr std::string_view first_line = "# Written by `graphynx fit`.";

// A fit overwrites files, so it takes only a folder that is its own.
void check_folder(const fs::path& folder, const fs::path& source) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  std::string line;
  std::ifstream stream(folder / file_in_folder);
  std::getline(stream, line);
  if (line != first_line || (!source.empty() && fs::equivalent(folder / file_in_folder, source)))
    throw PipelineError(folder.string() + " is in use", "name a folder that is new, empty or from an earlier fit");
}

// A fit needs neither the outputs nor the model, so their params need no values.
void stand_in_for_later_paths(const Item& item, const Item& declared, const fs::path& folder,
                              std::map<std::string, std::string>& params) {
  for (const Item& child : item.children) stand_in_for_later_paths(child, declared, folder, params);
  if (item.key != "write" && item.key != "model") return;
  const Item* path = item.kind == Item::Kind::map ? item.find("path") : &item;
  const Item* param = path != nullptr ? declared.find(leading_param(*path)) : nullptr;
  if (param != nullptr && param->kind == Item::Kind::empty)
    params.emplace(param->key, folder / (item.key == "model" ? "model.onnx" : "output"));
}

void copy_one(const fs::path& from, const fs::path& to) {
  if (fs::exists(to) && fs::equivalent(from, to)) return;
  fs::create_directories(to.parent_path());
  fs::remove(to);
  Audience audience;
  audience.narrow_to(from, resolve_links(to));
  auto original = graphynx::File::open(from);
  OutputFile copy(to, false, audience);
  std::vector<char> block(std::size_t{1} << 20);
  while (const std::size_t size = original.read(block)) copy.write({block.data(), size});
  copy.finish_and_publish();
}

// Returns false if there is nothing to copy.
bool copy_in(const FittedFile::Copy& copy, const fs::path& folder) {
  const fs::path base = fixed_part(copy.from);
  const fs::path from = base.empty() ? "." : base;
  const fs::path to = folder / (base == copy.from ? copy.to : fixed_part(copy.to));
  if (!fs::exists(from)) return false;
  if (!fs::is_directory(from)) return copy_one(from, to), true;
  if (fs::exists(to) && fs::equivalent(from, to)) return true;
  const std::vector<InputFile> files = find_input_files({copy.from}, false);
  // What an earlier fit left there would be read too.
  fs::remove_all(to);
  for (const InputFile& file : files)
    copy_one(file.path,
             to / fs::absolute(file.path).lexically_normal().lexically_relative(fs::absolute(from).lexically_normal()));
  return true;
}

// Vocabularies and frozen rows are made of what the pipeline reads.
Audience audience_of_reads(const Script& script, const fs::path& folder) {
  Audience audience;
  const fs::path destination = resolve_links(folder);
  for (const Step& step : script.steps) {
    const auto* read = std::get_if<ReadStep>(&step.action);
    if (read == nullptr || read->table) continue;
    try {
      for (const InputFile& file : find_input_files(read->paths, false)) {
        if (fs::exists(file.path)) audience.narrow_to(file.path, destination);
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // Files that are yet to come have given the fit nothing.
    }
  }
  return audience;
}

void save_pipeline_file(const Item& root, const fs::path& folder, const Audience& audience) {
  // The names in it may be data too, such as the keys of a side table's partitions.
  if (fs::create_directories(folder))
    fs::permissions(folder, fs::status(folder).permissions() & static_cast<fs::perms>(audience.limit_in(folder)));
  OutputFile file(folder / file_in_folder, false, audience);
  file.write(fmt::format("{}\n{}", first_line, yaml_text(root)));
  file.finish_and_publish();
}

FittedFolder fit_and_save(const fs::path& path, const Item& root, const fs::path& folder, PipelineOptions options,
                          const std::function<FitReport(GraphBuilder&)>& fit, bool sync) try {
  if (!options.flow.empty()) throw PipelineError("a fit takes the whole pipeline, and not one flow");
  check_folder(folder, path);
  if (const Item* declared = root.find("params")) stand_in_for_later_paths(root, *declared, folder, options.params);

  Loader loader(path, root, std::move(options));
  FittedFolder fitted{fit(loader.builder()), {}, {}};
  FittedFile saved = fitted_file(loader, root, fitted.report);
  save_pipeline_file(saved.root, folder, audience_of_reads(loader.builder().state().script, folder));
  for (const FittedFile::Copy& copy : saved.copies) {
    if (copy_in(copy, folder)) continue;
    const fs::path place = folder / copy.to;
    fitted.notes.push_back(fmt::format("there is no {} yet; before a run, put it at {}{}", copy.from.string(),
                                       place.string(), fs::exists(place) ? ", in place of the earlier fit's" : ""));
  }
  if (sync) sync_tree(folder);
  fitted.inputs = std::move(saved.inputs);
  return fitted;
} catch (const fs::filesystem_error& error) {
  throw IoError(fmt::format("cannot save the fitted folder: {}: {}", error.path1().string(), error.code().message()),
                "check the path and its permissions");
}

}  // namespace

FittedFolder fit_pipeline(const fs::path& file, const fs::path& folder, const PipelineOptions& options,
                          const RunOptions& run_options) {
  const fs::path path = pipeline_file(file);
  return fit_and_save(
      path, read_yaml(path), folder, options, [&](GraphBuilder& builder) { return builder.fit(run_options); },
      run_options.sync);
}

FittedFolder fit_pipeline(const PipelineItem& root, const fs::path& folder, const PipelineOptions& options,
                          const std::function<FitReport(GraphBuilder&)>& fit, bool sync) {
  return fit_and_save({}, item_of(root), folder, options, fit, sync);
}

}  // namespace graphynx
