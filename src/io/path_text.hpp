#pragma once

#include <filesystem>

// Paths as people write them.
namespace graphynx {

// Throws PipelineError for one such as `s3://bucket/x.csv`, which would otherwise make a folder called `s3:`.
void refuse_url(const std::string& path);
// With the home folder for a leading `~/`, as a shell would have it.
std::filesystem::path with_home_expanded(const std::filesystem::path& path);

}  // namespace graphynx
