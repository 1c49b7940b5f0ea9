#include "formats/npy/format.hpp"

#include "formats/npy/table.hpp"
#include "formats/npy/writer.hpp"
#include "formats/stored/scan.hpp"
#include "formats/stored/sniffer.hpp"

namespace graphynx::npy {

const Format& format() {
  static const Format npy{
      .id = FileFormat::npy,
      .title = "a NumPy array",
      .extensions = {".npy"},
      .read_options = {"names"},
      .has_signature = [](std::string_view head) { return head.starts_with("\x93NUMPY"); },
      .sniff =
          [](Source source) {
            const std::size_t names = source.options.names.size();
            return stored::sniff(std::move(source), [&](const auto& file) { return open_table(*file, names); });
          },
      .scan = stored::make_scan,
      .check_columns = check_columns,
      .encode = encode,
      .make_writer = make_writer,
  };
  return npy;
}

}  // namespace graphynx::npy
