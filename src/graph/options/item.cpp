#include "graph/options/item.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "base/strings.hpp"

namespace graphynx::pipeline {
namespace {

std::string subject(const Item& item) { return item.key.empty() ? "the file" : quote(item.key); }

PipelineError wrong_kind(const Item& item, std::string_view wanted, const std::string& hint = {}) {
  std::string found = "nothing";
  if (item.kind == Item::Kind::scalar) found = quote(item.scalar);
  if (item.kind == Item::Kind::list) found = "a list";
  if (item.kind == Item::Kind::map) found = "`key: value` pairs";
  return item.error(fmt::format("{} needs {}, but has {}", subject(item), wanted, found), hint);
}

}  // namespace

const std::string& Item::text() const {
  if (kind == Kind::scalar) return scalar;
  throw wrong_kind(*this, "a single value",
                   kind == Kind::map ? "YAML reads `: ` as the end of a key: if it is part of the value, put the "
                                       "whole value in quotes"
                                     : "");
}

bool Item::flag() const {
  const std::string word = to_lower(text());
  if (word != "true" && word != "false") throw wrong_kind(*this, "true or false");
  return word == "true";
}

std::size_t Item::count(std::size_t least) const {
  const char* const end = text().data() + scalar.size();
  std::size_t value = 0;
  const auto [stop, failure] = std::from_chars(scalar.data(), end, value);
  if (failure != std::errc{} || stop != end || value < least)
    throw wrong_kind(*this, least == 0 ? "a whole number" : fmt::format("a whole number above {}", least - 1));
  return value;
}

double Item::number() const {
  const char* const end = text().data() + scalar.size();
  double value = 0;
  const auto [stop, failure] = std::from_chars(scalar.data(), end, value);
  if (failure != std::errc{} || stop != end) throw wrong_kind(*this, "a number");
  return value;
}

const std::string& Item::choice(const std::vector<std::string>& choices) const {
  if (std::ranges::find(choices, text()) != choices.end()) return scalar;
  throw error(fmt::format("{} cannot be {}", subject(*this), quote(scalar)), suggest(scalar, choices, "choices"));
}

std::span<const Item> Item::list() const {
  if (kind == Kind::empty) throw wrong_kind(*this, "a list");
  return kind == Kind::list ? std::span(children) : std::span(this, 1);
}

std::vector<std::string> Item::texts() const {
  std::vector<std::string> all;
  for (const Item& item : list()) all.push_back(item.text());
  return all;
}

std::span<const Item> Item::entries() const {
  if (kind != Kind::map) throw wrong_kind(*this, "`key: value` pairs");
  return children;
}

std::vector<std::string> Item::keys() const {
  std::vector<std::string> all;
  for (const Item& entry : entries()) all.push_back(entry.key);
  return all;
}

std::vector<std::pair<std::string, std::string>> Item::pairs() const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const Item& entry : entries()) all.emplace_back(entry.key, entry.text());
  return all;
}

void Item::allow_keys(const std::vector<std::string>& known) const {
  for (const Item& entry : entries()) {
    if (std::ranges::find(known, entry.key) != known.end()) continue;
    throw entry.error(fmt::format("unknown key {} in {}", quote(entry.key), subject(*this)),
                      suggest(entry.key, known, "keys"));
  }
}

const Item* Item::find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Item::key);
  return kind == Kind::map && found != children.end() ? &*found : nullptr;
}

const Item& Item::at(std::string_view name) const {
  if (const Item* found = find(name)) return *found;
  throw error(fmt::format("{} lacks the key {}", subject(*this), quote(name)), fmt::format("add `{}: ...`", name));
}

std::string Item::text_at(std::string_view name) const {
  const Item* value = find(name);
  return value != nullptr ? value->text() : std::string();
}

std::vector<std::string> Item::texts_at(std::string_view name) const {
  const Item* values = find(name);
  return values != nullptr ? values->texts() : std::vector<std::string>();
}

PipelineError Item::error(std::string_view message, const std::string& hint) const {
  return PipelineError(fmt::format("{}: {}", location, message), hint);
}

}  // namespace graphynx::pipeline
