#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace graphynx {

// A library opened at run time. Its code stays mapped once closed, because drivers leave threads and exit
// handlers behind, so a function found in it may outlive this object.
class SharedLibrary {
 public:
  // `name` is a path, or a bare name for the loader to search. On failure `reason` gets the loader's words.
  static std::optional<SharedLibrary> open(const std::string& name, std::string* reason = nullptr);

  // Null if absent.
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

  // Throws DeviceError if absent.
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = find<Function>(symbol);
    if (function == nullptr) fail_for_lack_of(symbol);
  }

  // The file that the loader chose.
  std::filesystem::path path() const;

 private:
  struct Close {
    void operator()(void* handle) const;
  };

  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* address_of(const char* symbol) const;
  [[noreturn]] void fail_for_lack_of(const char* symbol) const;

  std::unique_ptr<void, Close> handle_;
};

// The folder above the `lib` or `bin` that this code was loaded from.
std::filesystem::path own_prefix();
// The prefix that our own dependencies were loaded from: the build's environment, or an unpacked package.
std::filesystem::path dependency_prefix();

// Loads libgraphynx_NAME.so. Throws PipelineError, which says that `users` need it.
SharedLibrary open_module(const std::string& name, const std::string& users);

// What that module's function graphynx_NAME_module returns.
template <class Entry>
Entry module_entry(const std::string& name, const std::string& users) {
  Entry (*function)() = nullptr;
  open_module(name, users).bind(function, ("graphynx_" + name + "_module").c_str());
  return function();
}

}  // namespace graphynx
