#include "formats/csv/fingerprint.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <graphynx/error.hpp>

namespace graphynx::csv {

// The first bytes count too, since a copy can keep the time, and a clock may not have ticked.
u64 fingerprint_of(const File& file) {
  struct stat facts{};
  if (fstat(file.descriptor(), &facts) != 0) throw IoError("cannot read " + file.name());
  std::string head(4096, '\0');
  head.resize(file.read_at(0, head));
  head += fmt::format(" {} {} {} {}", facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
  return std::hash<std::string>()(head) | 1;
}

File open_unchanged(const SourceFile& file) {
  File opened = File::open(file.path);
  if (file.fingerprint != 0 && fingerprint_of(opened) != file.fingerprint)
    throw DataError(file.name() + " has changed since its first lines were read",
                    "run again when nothing is writing to it; a program must build its graph again");
  return opened;
}

}  // namespace graphynx::csv
