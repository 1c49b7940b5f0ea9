#include "core/names.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace graphynx {
namespace {

void add_folded(std::unordered_map<std::string, std::optional<std::size_t>>& folded, const std::string& name,
                std::size_t place) {
  const auto [entry, is_new] = folded.try_emplace(folded_name(name), place);
  if (!is_new && entry->second != place) entry->second.reset();
}

}  // namespace

std::string folded_name(std::string_view name) {
  utf8proc_uint8_t* made = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), static_cast<utf8proc_ssize_t>(name.size()),
                   &made, static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD));
  const std::unique_ptr<void, decltype(&std::free)> owner(made, std::free);
  return size < 0 ? std::string(name) : std::string(reinterpret_cast<const char*>(made), size);
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

NameIndex::NameIndex(std::span<const std::string> names) {
  for (std::size_t place = 0; place < names.size(); ++place) add(names[place], place);
}

bool NameIndex::add(const std::string& name, std::size_t place) {
  if (!exact_.try_emplace(name, place).second) return false;
  if (folded_) add_folded(*folded_, name, place);
  return true;
}

std::optional<std::size_t> NameIndex::find_exactly(const std::string& name) const {
  const auto found = exact_.find(name);
  return found != exact_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::size_t> NameIndex::find(const std::string& name) const {
  if (const std::optional<std::size_t> place = find_exactly(name)) return place;
  if (!folded_) {
    folded_.emplace();
    for (const auto& [known, place] : exact_) add_folded(*folded_, known, place);
  }
  const auto found = folded_->find(folded_name(name));
  return found != folded_->end() ? found->second : std::nullopt;
}

}  // namespace graphynx
