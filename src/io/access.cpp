#include "io/access.hpp"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "io/file.hpp"
#include "io/file_patterns.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

constexpr const char* access_acl = "system.posix_acl_access";
constexpr const char* default_acl = "system.posix_acl_default";
constexpr unsigned unlimited = 07777;

// Empty if the file has none. With an ACL, the group bits of a mode are a mask, and not the rights of the group.
std::string acl_of(const fs::path& path, const char* kind) {
  std::string acl(std::max<ssize_t>(::getxattr(path.c_str(), kind, nullptr, 0), 0), '\0');
  if (!acl.empty()) acl.resize(std::max<ssize_t>(::getxattr(path.c_str(), kind, acl.data(), acl.size()), 0));
  return acl;
}

}  // namespace

void Audience::narrow_by(const fs::path& path, unsigned permission) {
  struct stat status{};
  const bool admits_group = ::stat(path.c_str(), &status) == 0 && (status.st_mode & (permission << 3)) != 0;
  if (admits_group && (status.st_mode & permission) != 0) return;
  if (!admits_group || group_.value_or(status.st_gid) != status.st_gid || !acl_of(path, access_acl).empty())
    is_nobody_ = true;
  group_ = status.st_gid;
}

void Audience::narrow_to(const fs::path& file, const fs::path& destination) {
  if (is_nobody_) return;
  const fs::path path = file == "-" ? "/dev/stdin" : file;
  narrow_by(path, S_IROTH);
  for (fs::path folder = resolve_links(path).parent_path();
       folder.has_relative_path() && seen_folders_.insert(folder).second && !is_within(destination, folder);
       folder = folder.parent_path())
    narrow_by(folder, S_IXOTH);
}

unsigned Audience::limit_for(gid_t group) const {
  if (is_nobody_ || group_.value_or(group) != group) return S_IRWXU;
  return group_ ? unlimited & ~unsigned{S_IRWXO} : unlimited;
}

unsigned Audience::limit_in(const fs::path& folder) const {
  if (!group_) return unlimited;
  struct stat status{};
  // A default ACL would let in its own users under the group's bits.
  if (::stat(folder.c_str(), &status) != 0 || !acl_of(folder, default_acl).empty()) return S_IRWXU;
  return limit_for((status.st_mode & S_ISGID) != 0 ? status.st_gid : ::getegid());
}

void inherit_access(int descriptor, const fs::path& old, const Audience& audience) {
  struct stat status{};
  if (::stat(old.c_str(), &status) != 0) return;
  const bool keeps_owner = ::fchown(descriptor, status.st_uid, status.st_gid) == 0;
  const bool keeps_group = keeps_owner || ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  struct stat own{};
  const unsigned limit = ::fstat(descriptor, &own) == 0 ? audience.limit_for(own.st_gid) : S_IRWXU;
  unsigned mode = status.st_mode & limit & (keeps_owner ? unlimited : ACCESSPERMS);
  if (!keeps_group) {
    // The old group's members become others, and others may be in the new group, so each gets what both had.
    const unsigned shared = (mode >> 3) & mode & S_IRWXO;
    mode = (mode & S_IRWXU) | (shared << 3) | shared;
  }

  // It may have taken one from its folder.
  ::fremovexattr(descriptor, access_acl);
  const std::string acl = acl_of(old, access_acl);
  if (!acl.empty() &&
      (!keeps_group || limit != unlimited || ::fsetxattr(descriptor, access_acl, acl.data(), acl.size(), 0) != 0))
    mode &= S_IRWXU;
  // A file system with no permissions refuses this, and has none to keep.
  ::fchmod(descriptor, mode);
}

}  // namespace graphynx
