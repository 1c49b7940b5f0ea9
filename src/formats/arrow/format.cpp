#include "formats/arrow/format.hpp"

#include "formats/arrow/table.hpp"
#include "formats/arrow/writer.hpp"
#include "formats/stored/scan.hpp"

namespace graphynx::arrow {

const Format& format() {
  using namespace std::string_view_literals;
  static const Format ipc{
      .id = FileFormat::arrow,
      .title = "Arrow IPC",
      .extensions = {".arrow", ".arrows", ".feather", ".ipc"},
      .read_options = {"names"},
      .write_options = {"compression"},
      .has_signature =
          [](std::string_view head) { return head.starts_with("ARROW1\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF"); },
      .sniff = [](Source source) { return sniff_with(&Module::ipc, std::move(source)); },
      .scan = stored::make_scan,
      .complete_write = [](WriteStep& write) { complete_compression(write, {"none", "zstd", "lz4"}); },
      .encode = pass_rows,
      .make_writer = [](const Write& write, unsigned threads,
                        FormatWriter::Sink sink) { return make_writer(&Module::ipc, write, threads, std::move(sink)); },
  };
  return ipc;
}

}  // namespace graphynx::arrow
