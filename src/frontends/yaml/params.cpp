#include "frontends/yaml/params.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/limits.hpp"

namespace graphynx::pipeline {

Params::Params(const Item& root, const std::map<std::string, std::string>& overrides, bool allows_unset) {
  const Item* params = root.find("params");
  const bool has_params = params != nullptr && params->kind != Item::Kind::empty;
  for (Item param : has_params ? params->entries() : std::span<const Item>()) {
    const auto given = overrides.find(param.key);
    if (given != overrides.end() || (allows_unset && param.kind == Item::Kind::empty)) {
      param.kind = Item::Kind::scalar;
      param.scalar = given != overrides.end() ? given->second : "${" + param.key + "}";
      param.from_caller = true;
    } else if (param.kind != Item::Kind::empty) {
      param.text();  // Refuses a list or a map.
      substitute(param);
    }
    values_.emplace(param.key, param);
  }
  for (const auto& [name, value] : overrides) {
    if (values_.contains(name)) continue;
    throw(has_params ? *params : root)
        .error(fmt::format("there is no param {} to set", quote(name)), suggest(name, names(), "params"));
  }
}

void Params::substitute(Item& item) const {
  for (Item& child : item.children) substitute(child);

  if (item.scalar.find("${") == std::string::npos) return;
  item.written = item.scalar;
  std::string result;
  std::string_view rest = item.scalar;
  for (std::size_t open = rest.find("${"); open != std::string_view::npos; open = rest.find("${")) {
    const std::string_view before = rest.substr(0, open);
    result += before;
    rest.remove_prefix(open + 2);
    if (before.ends_with('$')) {
      result += '{';
      continue;
    }
    const std::size_t close = rest.find('}');
    if (close == std::string_view::npos) {
      throw item.error(fmt::format("a `${{` in {} is not closed", quote(item.scalar)),
                       "for a literal `${`, write `$${`");
    }
    const Item& value = lookup(std::string(rest.substr(0, close)), item);
    if (result.empty() && !value.scalar.empty()) item.from_caller = value.from_caller;
    // Params that use one another can double a text at each step, as aliases can a tree.
    if (result.size() + value.scalar.size() > 16 * limit_of(Limit::yaml_items))
      throw item.error("its params repeat too much", limit_hint(Limit::yaml_items));
    result += value.scalar;
    rest.remove_prefix(close + 1);
  }
  item.scalar = result.append(rest);
}

const Item& Params::lookup(const std::string& name, const Item& user) const {
  const auto found = values_.find(name);
  if (found == values_.end()) {
    throw user.error(fmt::format("the param {} is not defined before this point", quote(name)),
                     values_.empty() ? "give it a default under `params`" : suggest(name, names(), "params"));
  }
  if (found->second.kind == Item::Kind::empty) {
    throw user.error(fmt::format("the param {} has no value", quote(name)), fmt::format("pass --set {}=VALUE", name));
  }
  return found->second;
}

std::vector<std::string> Params::names() const {
  std::vector<std::string> all;
  all.reserve(values_.size());
  for (const auto& [name, value] : values_) all.push_back(name);
  return all;
}

}  // namespace graphynx::pipeline
