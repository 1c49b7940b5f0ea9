#include "formats/scan.hpp"

#include <algorithm>

#include "graph/source_statistics.hpp"

namespace graphynx {

std::vector<u32> files_in(const Source& source, const FileRange& range) {
  std::vector<u32> files;
  for (u32 index = range.first; index < range.end_in(source); ++index) files.push_back(index);
  return files;
}

std::vector<u32> files_to_scan(const ScanRequest& request) {
  std::vector<u32> files = files_in(request.source(), request.range);
  std::erase_if(files, [&](u32 index) {
    return !may_hold_in_file(request.conditions, request.read, request.source().files[index]);
  });
  return files;
}

u64 most_batches_of_text(const ScanRequest& request) {
  const Source& source = request.source();
  if (std::ranges::any_of(source.files, &SourceFile::is_streamed)) return Scan::unknown;
  return source.stored_bytes() / request.batch_bytes + source.files.size();
}

}  // namespace graphynx
