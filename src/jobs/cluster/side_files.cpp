#include "jobs/cluster/side_files.hpp"

#include <algorithm>
#include <set>

#include "models/ops/loaded_model.hpp"

namespace graphynx::cluster {
namespace {

using Paths = std::vector<std::filesystem::path>;

// A larger side table is read where it lies.
constexpr u64 most_copied_bytes = u64{1} << 30;

Paths files_of(const Step& step) {
  Paths files;
  if (const auto* read = std::get_if<ReadStep>(&step.action); read != nullptr && read->source && !read->table) {
    for (const SourceFile& file : read->source->files) files.push_back(file.path);
  }
  if (const auto* model = std::get_if<ModelStep>(&step.action);
      model != nullptr && model->model && !model->path.empty())
    files = model->model->files;
  if (const auto* kernel = std::get_if<KernelStep>(&step.action)) {
    for (const KernelStep::Version& version : kernel->versions) {
      if (version.is_file && version.code) files.push_back(version.path);
    }
  }
  return files;
}

// A worker would not find the copy of a file that the read names but leaves out, as it does an empty one.
bool leaves_out_a_file(const ReadStep& read, const Paths& files) {
  const std::set<std::filesystem::path> taken(files.begin(), files.end());
  return std::ranges::any_of(read.paths, [&](const std::filesystem::path& path) {
    std::error_code ignored;
    return !taken.contains(path) && std::filesystem::is_regular_file(path, ignored);
  });
}

void for_each_input_path(Step& step, const std::function<void(std::filesystem::path&)>& visit) {
  if (auto* read = std::get_if<ReadStep>(&step.action); read != nullptr && !read->table)
    std::ranges::for_each(read->paths, visit);
  if (auto* model = std::get_if<ModelStep>(&step.action); model != nullptr && !model->path.empty()) visit(model->path);
  if (auto* kernel = std::get_if<KernelStep>(&step.action)) {
    for (KernelStep::Version& version : kernel->versions) {
      if (version.is_file) visit(version.path);
    }
  }
}

}  // namespace

Paths choose_copies(const Script& script, Briefing& briefing) {
  std::set<std::filesystem::path> divided;
  for (const Step& step : script.steps) {
    if (std::ranges::count(briefing.divided, step.written_at) == 0) continue;
    for (std::filesystem::path& file : files_of(step)) divided.insert(std::move(file));
  }
  std::set<std::filesystem::path> all;
  for (const Step& step : script.steps) {
    const Paths files = files_of(step);
    const auto* read = std::get_if<ReadStep>(&step.action);
    if (files.empty() ||
        (read != nullptr && (read->source->stored_bytes() > most_copied_bytes || leaves_out_a_file(*read, files))) ||
        std::ranges::any_of(files, [&](const auto& file) { return divided.contains(file); }))
      continue;
    briefing.copied.push_back(step.written_at);
    for (const std::filesystem::path& file : files) all.insert((briefing.working_folder / file).lexically_normal());
  }
  return {all.begin(), all.end()};
}

void relocate(Script& script, const Briefing& briefing, const std::filesystem::path& copies) {
  std::error_code ignored;
  const bool is_elsewhere = std::filesystem::current_path(ignored) != briefing.working_folder;
  for (Step& step : script.steps) {
    const bool is_copied = std::ranges::count(briefing.copied, step.written_at) != 0;
    if (auto* read = std::get_if<ReadStep>(&step.action); read != nullptr && (is_copied || is_elsewhere)) {
      const bool is_relative = std::ranges::all_of(read->paths, &std::filesystem::path::is_relative);
      read->unshown_folder =
          (is_copied ? copies.string() : "") + (is_relative ? (briefing.working_folder / "").string() : "");
    }
    for_each_input_path(step, [&](std::filesystem::path& path) {
      if (is_copied) path = copies / (briefing.working_folder / path).lexically_normal().relative_path();
      if (!is_copied && is_elsewhere) path = briefing.working_folder / path;
    });
    if (auto* write = std::get_if<WriteStep>(&step.action);
        write != nullptr && is_elsewhere && !write->table && write->path != "-")
      write->path = briefing.working_folder / write->path;
  }
}

}  // namespace graphynx::cluster
