#include "base/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <zstd.h>

#include <graphynx/error.hpp>

namespace graphynx {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, std::string* reason) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE)) return SharedLibrary(handle);
  const char* error = dlerror();
  if (reason == nullptr) return std::nullopt;
  *reason = error != nullptr ? error : name + " cannot be loaded";
  if (reason->find("version `GLIBCXX_") != std::string::npos || reason->find("version `CXXABI_") != std::string::npos)
    *reason +=
        ". It needs a newer C++ library than this process has: use a build from pip, or start the process with "
        "LD_PRELOAD set to the libstdc++.so.6 that came with it";
  return std::nullopt;
}

std::filesystem::path SharedLibrary::path() const {
  const link_map* map = nullptr;
  return dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

void SharedLibrary::Close::operator()(void* handle) const { dlclose(handle); }

void* SharedLibrary::address_of(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void SharedLibrary::fail_for_lack_of(const char* symbol) const {
  throw DeviceError(path().string() + " has no function " + symbol, "install a newer version of that library");
}

std::filesystem::path own_prefix() {
  Dl_info info{};
  const link_map* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_prefix), &info,
          const_cast<void**>(reinterpret_cast<const void**>(&map)),  // NOLINT
          RTLD_DL_LINKMAP);
  // A program, unlike a library, has no name in the loader's list.
  std::error_code error;
  const char* name = map != nullptr && *map->l_name != '\0' ? map->l_name : "/proc/self/exe";
  return std::filesystem::canonical(name, error).parent_path().parent_path();
}

std::filesystem::path dependency_prefix() {
  // Asking the loader about any one dependency keeps the paths of the build machine out of the binary.
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&ZSTD_versionNumber), &library) == 0) return "/usr";
  return std::filesystem::path(library.dli_fname).lexically_normal().parent_path().parent_path();
}

SharedLibrary open_module(const std::string& name, const std::string& users) {
  std::string reason;
  std::optional<SharedLibrary> library =
      SharedLibrary::open(own_prefix() / "lib" / ("libgraphynx_" + name + ".so"), &reason);
  if (!library)
    throw PipelineError(users + " need a module that cannot be loaded: " + reason, "install graphynx again");
  return std::move(*library);
}

}  // namespace graphynx
