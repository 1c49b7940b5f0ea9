#include "formats/json/format.hpp"

#include "formats/json/scan.hpp"
#include "formats/json/sniffer.hpp"
#include "formats/json/writer.hpp"

namespace graphynx::json {
namespace {

// Leaving out zeros and byte order marks lets this see through UTF-16.
bool starts_like_json(std::string_view head) {
  std::string marks(head);
  std::erase_if(marks, [](char byte) { return static_cast<u8>(byte) <= ' ' || static_cast<u8>(byte) > 0x7F; });
  return marks.starts_with("{\"") || marks.starts_with("[{") || marks.starts_with("{}{");
}

void add_framing(const SourceFile& file, ReadOptions& options) {
  if (file.json.framing != JsonLayout::Framing::array) options.format = FileFormat::jsonl;
  options.encoding = file.encoding.empty() ? "utf-8" : file.encoding;
}

}  // namespace

const Format& array_format() {
  static const Format array{
      .id = FileFormat::json,
      .title = "JSON",
      .extensions = {".json"},
      .read_options = {"skip", "encoding", "records"},
      .traits = {.has_late_columns = true, .marks_strings = true},
      .has_likeness = starts_like_json,
      .sniff = sniff,
      .survey = survey_files,
      .settle = settle_types,
      .may_change = [](const Source& source, const SourceColumn&) { return source.may_gain_columns(); },
      .add_found_options = add_framing,
      .scan = make_scan,
      .encode = encode_elements,
      .make_writer = make_array_writer,
  };
  return array;
}

const Format& lines_format() {
  static const Format lines{
      .id = FileFormat::jsonl,
      .title = "JSON",
      .extensions = {".jsonl", ".ndjson"},
      .read_as = FileFormat::json,
      .encode = encode_lines,
      .make_writer = make_lines_writer,
  };
  return lines;
}

}  // namespace graphynx::json
