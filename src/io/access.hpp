#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>

// Who may read the files that a run makes.
namespace graphynx {

// The users, other than the owner, who may read every one of some files: anyone, one group, or nobody.
class Audience {
 public:
  // Leaves out those who cannot read `file`. A folder above it counts unless it is also above `destination`, where
  // what is in the file will be copied, and which has no links in it. `-` is standard input.
  void narrow_to(const std::filesystem::path& file, const std::filesystem::path& destination);

  // The permission bits that a file of this group may have.
  unsigned limit_for(gid_t group) const;
  // The same for a file that is yet to be made in `folder`.
  unsigned limit_in(const std::filesystem::path& folder) const;

 private:
  // `permission` is the bit that other users need.
  void narrow_by(const std::filesystem::path& path, unsigned permission);

  bool is_nobody_ = false;
  std::optional<gid_t> group_;
  std::set<std::filesystem::path> seen_folders_;
};

// Gives an open file or folder the owner, group, mode and ACL of `old`, as far as this process and the audience allow.
// What cannot be kept makes it less readable, never more.
void inherit_access(int descriptor, const std::filesystem::path& old, const Audience& audience);

}  // namespace graphynx
