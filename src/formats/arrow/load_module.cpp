#include <pthread.h>
#include <sys/mman.h>

#include <future>
#include <graphynx/error.hpp>
#include <ranges>

#include "base/library_search.hpp"
#include "base/strings.hpp"
#include "formats/arrow/module.hpp"

namespace graphynx::arrow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view module_stem = "libgraphynx_arrow_";

// A user may have Arrow already: in a conda environment, or inside pyarrow. A packaged module only names it as
// optional, so it must be opened first.
std::optional<SharedLibrary> open_with_arrow(const fs::path& module, const std::string& major, std::string& reason) {
  for (const std::string& parquet :
       library_candidates("libparquet.so." + major + "00", "GRAPHYNX_ARROW_DIR", {"pyarrow"})) {
    if (open_candidate(parquet, reason)) return open_candidate(module, reason);
  }
  return {};
}

// There is a module for each major version of Arrow that the build supports.
const Module* load_newest() {
  std::vector<std::string> majors;
  std::string reason;
  const std::vector<fs::path> files = folder_entries(own_prefix() / "lib");
  for (const fs::path& file : files | std::views::reverse) {
    if (!file.filename().string().starts_with(module_stem)) continue;
    majors.push_back(file.stem().string().substr(module_stem.size()));
    if (const std::optional<SharedLibrary> library = open_with_arrow(file, majors.back(), reason)) {
      const Module* (*entry)() = nullptr;
      library->bind(entry, "graphynx_arrow_module");
      return entry();
    }
  }
  if (majors.empty())
    throw PipelineError("this build of graphynx has no Parquet and no Arrow IPC",
                        "build it with `make`, which installs Arrow");
  throw PipelineError(
      "Parquet and Arrow IPC need the libraries of Arrow " + join(majors, " or ") + ": " +
          (reason.empty() ? "libparquet was not found" : reason),
      "run `pip install pyarrow==" + majors[0] + ".*`, or set GRAPHYNX_ARROW_DIR to the folder of libparquet");
}

// Arrow's allocator takes the thread that loads it for the main one, and crashes in a later thread that gets the same
// address. So it is loaded by a thread whose stack is never used again.
const Module& load_apart() {
  constexpr std::size_t stack_bytes = std::size_t{8} << 20;
  static void* const stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::packaged_task<const Module*()> task(load_newest);
  const auto run = [](void* given) -> void* { return (*static_cast<decltype(task)*>(given))(), nullptr; };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  const bool has_started = stack != MAP_FAILED && pthread_attr_setstack(&attributes, stack, stack_bytes) == 0 &&
                           pthread_create(&thread, &attributes, run, &task) == 0;
  pthread_attr_destroy(&attributes);
  has_started ? void(pthread_join(thread, nullptr)) : task();
  return *task.get_future().get();
}

}  // namespace

const Module& load_module() {
  static const Module& module = load_apart();
  return module;
}

}  // namespace graphynx::arrow
