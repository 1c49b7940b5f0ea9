#pragma once

#include <map>
#include <string>

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

// The `params` of one file. They fill in scalars that are already parsed, so no value can alter the structure.
class Params {
 public:
  // The caller's `overrides` replace the defaults of `root`, and are taken literally.
  Params(const Item& root, const std::map<std::string, std::string>& overrides, bool allows_unset = false);

  // Replaces each `${name}` in the values of `item`, at any depth. `$${` stands for `${` itself.
  void substitute(Item& item) const;

  const std::map<std::string, Item>& values() const { return values_; }

 private:
  const Item& lookup(const std::string& name, const Item& user) const;
  std::vector<std::string> names() const;

  std::map<std::string, Item> values_;
};

}  // namespace graphynx::pipeline
