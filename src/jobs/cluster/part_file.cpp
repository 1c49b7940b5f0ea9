#include "jobs/cluster/part_file.hpp"

#include <algorithm>
#include <graphynx/error.hpp>

namespace graphynx::cluster {
namespace {

constexpr std::size_t heading_bytes = 3 * sizeof(u64);

std::string bytes_at(const File& file, u64 offset, u64 size) {
  std::string bytes(std::min(size, file.size()), '\0');
  if (file.read_at(offset, bytes) != size) throw IoError(file.name() + " is cut short", "run the job again");
  return bytes;
}

}  // namespace

void PartWriter::add(Record kind, u64 subject, const std::string& bytes) {
  Packer heading;
  for (const u64 number : {static_cast<u64>(kind), subject, u64{bytes.size()}}) heading.number(number);
  file_.write(heading.bytes);
  file_.write(bytes);
}

void PartWriter::publish() { file_.finish_and_publish(); }

PartReader::PartReader(std::filesystem::path path) : path_(std::move(path)) {
  if (std::error_code error; !std::filesystem::exists(path_, error))
    throw IoError("the part " + path_.string() + " is missing",
                  "give the job a scratch folder that this process and all workers can see");
  const File file = File::open(path_);
  for (u64 at = 0, end = file.size(); at < end; at = entries_.back().offset + entries_.back().size) {
    const std::string bytes = bytes_at(file, at, heading_bytes);
    Unpacker heading(bytes);
    entries_.push_back({static_cast<Record>(heading.number()), heading.number(), at + heading_bytes, heading.number()});
  }
}

bool PartReader::has(Record kind) const { return std::ranges::count(entries_, kind, &Entry::kind) != 0; }

void PartReader::read(const std::function<bool(const Entry&)>& is_wanted,
                      const std::function<void(const Entry&, std::string_view)>& take) const {
  const File file = File::open(path_);
  for (const Entry& entry : entries_) {
    if (is_wanted(entry)) take(entry, bytes_at(file, entry.offset, entry.size));
  }
}

}  // namespace graphynx::cluster
