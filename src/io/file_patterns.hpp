#pragma once

#include <filesystem>
#include <vector>

// The files that a folder or a shell pattern stands for. Linked folders are followed, unless they lead in a circle.
namespace graphynx {

// By their spelling alone. A folder is within itself.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// Sorted. It leaves out names that start with a dot or an underscore, which are the notes of a program that wrote
// there.
std::vector<std::filesystem::path> files_below(const std::filesystem::path& folder);

// The files and folders that match, sorted. `**` stands for any depth of folders, and at the end for the files in them.
std::vector<std::filesystem::path> match_files(const std::filesystem::path& pattern);

}  // namespace graphynx
