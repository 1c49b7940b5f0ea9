#pragma once

#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

// Where each id first is in a list. A search of the list for each of its columns would be quadratic.
class Places {
 public:
  template <class Range, class IdOf = std::identity>
  explicit Places(const Range& items, IdOf id_of = {}) {
    for (std::size_t place = 0; const auto& item : items) places_.try_emplace(std::invoke(id_of, item), place++);
  }

  bool empty() const { return places_.empty(); }
  bool contains(u32 id) const { return places_.contains(id); }
  std::size_t at(u32 id) const { return places_.at(id); }
  std::optional<std::size_t> find(u32 id) const {
    const auto found = places_.find(id);
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }
  // Appends it to the list that this was made of, if it is not there.
  std::size_t find_or_add(u32 id, std::vector<u32>& list) {
    const auto [entry, is_new] = places_.try_emplace(id, list.size());
    if (is_new) list.push_back(id);
    return entry->second;
  }

 private:
  std::unordered_map<u32, std::size_t> places_;
};

}  // namespace graphynx
