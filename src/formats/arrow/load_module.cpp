#include <cstdlib>
#include <graphynx/error.hpp>
#include <sstream>

#include "core/file.hpp"
#include "core/shared_library.hpp"
#include "formats/arrow/module.hpp"

namespace graphynx::arrow {
namespace {

namespace fs = std::filesystem;

// Where a user may have Arrow already: in a conda environment, or inside the pyarrow of a Python on the PATH.
std::vector<fs::path> arrow_folders() {
  const auto setting = [](const char* name) {
    return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
  };
  std::vector<fs::path> folders;
  if (const fs::path given = setting("GRAPHYNX_ARROW_DIR"); !given.empty()) folders.push_back(given);
  std::istringstream path(setting("PATH"));
  for (std::string entry; std::getline(path, entry, ':');) {
    if (!entry.starts_with('/')) continue;
    const fs::path libraries = (fs::path(entry) / ".." / "lib").lexically_normal();
    folders.push_back(libraries);
    std::error_code error;
    if (fs::directory_iterator(libraries, error); error) continue;
    for (const fs::path& found : match_files(libraries / "python3*" / "*-packages" / "pyarrow"))
      folders.push_back(found);
  }
  return folders;
}

const Module& load() {
  const fs::path path = own_prefix() / "lib" / "libgraphynx_arrow.so";
  if (std::error_code error; !fs::exists(path, error))
    throw PipelineError("this build of graphynx has no Parquet and no Arrow IPC",
                        "build it with `make`, which installs Arrow");
  std::string reason;
  std::optional<SharedLibrary> library = SharedLibrary::open(path, &reason);
  for (const fs::path& folder : library ? std::vector<fs::path>() : arrow_folders()) {
    if (SharedLibrary::open(folder / ("libparquet.so." GRAPHYNX_ARROW_SOVERSION)))
      library = SharedLibrary::open(path, &reason);
    if (library) break;
  }
  if (!library)
    throw PipelineError("Parquet and Arrow IPC need the libraries of Arrow " GRAPHYNX_ARROW_VERSION ": " + reason,
                        "run `pip install pyarrow==" GRAPHYNX_ARROW_VERSION
                        ".*`, or set GRAPHYNX_ARROW_DIR to the folder of libparquet");
  const Module* (*entry)() = nullptr;
  library->bind(entry, "graphynx_arrow_module");
  return *entry();
}

}  // namespace

const Module& load_module() {
  static const Module& module = load();
  return module;
}

}  // namespace graphynx::arrow
