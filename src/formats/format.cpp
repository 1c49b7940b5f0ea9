#include "formats/format.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "formats/arrow/format.hpp"
#include "formats/csv/format.hpp"
#include "formats/json/format.hpp"
#include "formats/npy/format.hpp"
#include "formats/parquet/format.hpp"
#include "io/streams.hpp"

namespace graphynx {

std::span<const Format* const> all_formats() {
  static const Format* const formats[] = {&csv::format(),     &json::array_format(), &json::lines_format(),
                                          &parquet::format(), &arrow::format(),      &npy::format()};
  return formats;
}

const Format& default_format() { return csv::format(); }

const Format& memory_format() { return arrow::format(); }

const Format& format_of(FileFormat id) {
  const auto found = std::ranges::find(all_formats(), id, &Format::id);
  if (found == all_formats().end()) throw PipelineError("there is no such format");
  return **found;
}

std::string table_extension(const std::filesystem::path& path) {
  return to_lower((compression_for(path) == Compression::none ? path : path.stem()).extension().string());
}

const Format* format_named_by(const std::filesystem::path& path) {
  const std::string extension = table_extension(path);
  for (const Format* format : all_formats()) {
    if (std::ranges::count(format->extensions, extension) != 0) return format;
  }
  return nullptr;
}

SharedBytes compressed_for(const Write& write, SharedBytes bytes) {
  const Compression compression = compression_for(write.path);
  return compression == Compression::none ? std::move(bytes) : SharedBytes(compress_frame(compression, bytes.view()));
}

}  // namespace graphynx
