#include "frontends/yaml/version.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "frontends/yaml/yaml.hpp"

namespace graphynx::pipeline {

void check_version(const Item& root) {
  const Item* version = root.find("graphynx");
  if (version == nullptr) {
    throw root.error("the format version is missing",
                     fmt::format("start the file with `graphynx: {}`", format_version));
  }
  if (version->text() != format_version) {
    throw version->error(
        fmt::format("the format version {} is unknown", quote(version->text())),
        fmt::format("this graphynx reads `graphynx: {}`; a later format needs a later graphynx", format_version));
  }
}

Item read_versioned_file(const std::filesystem::path& path) {
  Item root = read_yaml(path);
  check_version(root);
  return root;
}

}  // namespace graphynx::pipeline
