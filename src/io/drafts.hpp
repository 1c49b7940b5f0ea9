#pragma once

#include <filesystem>
#include <memory>
#include <shared_mutex>

#include "io/access.hpp"
#include "io/file.hpp"

// The hidden files that outputs are written to, until they take their targets' places.
namespace graphynx::drafts {

// The part of a draft's name that tells whose it is.
std::string new_owner();
// Makes one beside the target, and first removes any that a killed process has left there.
std::pair<std::filesystem::path, File> create(const std::filesystem::path& target,
                                              const std::filesystem::path& shown_as, unsigned mode,
                                              const std::string& owner = new_owner());
// Says whether the file was a draft, for a target of that name, that a killed process has left.
bool remove_if_abandoned(const std::filesystem::path& file, const std::filesystem::path& target);
// Once it has been renamed or removed.
void forget(const std::filesystem::path& draft);
// A hidden folder in which other processes may gather parts.
std::filesystem::path parts_beside(const std::filesystem::path& target, const std::string& owner);
// Makes that folder, for no more than the audience. It is deleted with its claim. After a kill, the next run to claim
// one for that target deletes it.
std::shared_ptr<void> claim_parts(const std::filesystem::path& target, const std::string& owner,
                                  const Audience& audience);
// While a run holds this, `abandon_outputs` waits, so that its outputs appear together.
std::shared_lock<std::shared_mutex> publishing();

}  // namespace graphynx::drafts
