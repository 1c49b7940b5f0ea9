#include "frontends/yaml/version.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"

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

}  // namespace graphynx::pipeline
