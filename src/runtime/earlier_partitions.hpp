#pragma once

#include <set>

#include "graph/nodes.hpp"

// What earlier runs have left in the folder of a partitioned write. A reader of that folder would mix those rows with
// the new ones.
namespace graphynx {

// The folder of its partitions.
std::filesystem::path root_of(const Write& write);

// Removes the drafts that killed runs have left in any of its partitions.
void remove_abandoned_drafts(const Write& write);

// Whether `existing: replace` could delete a file, for a write to `output`. Neither path has a link in its folders.
bool may_be_earlier_partition(const std::filesystem::path& output, const std::filesystem::path& file);

// The files to delete once the write is published. `written` has the targets of all the run's outputs. Throws
// PipelineError if old rows would stay or go unasked.
std::vector<std::filesystem::path> partitions_to_remove(const Write& write,
                                                        const std::set<std::filesystem::path>& written);

[[noreturn]] void refuse_earlier_partitions(const std::filesystem::path& first, std::size_t count);

// Removes a file or a link, and the folders named `key=value` that it leaves empty, below `root`.
void remove_partition(const std::filesystem::path& file, const std::filesystem::path& root);
void remove_empty_partitions(std::filesystem::path folder, const std::filesystem::path& root);

}  // namespace graphynx
