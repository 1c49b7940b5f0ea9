#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <graphynx/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graphynx::pipeline {

// One value of a pipeline file. Asking for what it is not throws PipelineError with its file and line.
struct Item {
  enum class Kind : std::uint8_t { empty, scalar, list, map };

  Kind kind = Kind::empty;
  // Its key in a map. The entries of a list share the list's.
  std::string key;
  // "job.yaml:12"
  std::string location;
  std::string scalar;
  std::vector<Item> children;
  // The scalar begins with a value that the caller gave, so as a path it is relative to the working directory.
  bool from_caller = false;
  // The scalar before params were filled in, if it had any.
  std::string written;

  const std::string& text() const;
  bool flag() const;
  std::size_t count(std::size_t least = 1) const;
  double number() const;
  // The text, which must be one of `choices`.
  const std::string& choice(const std::vector<std::string>& choices) const;

  // A value that is not a list stands for a list of one.
  std::span<const Item> list() const;
  std::vector<std::string> texts() const;

  std::span<const Item> entries() const;
  std::vector<std::string> keys() const;
  std::vector<std::pair<std::string, std::string>> pairs() const;
  void allow_keys(const std::vector<std::string>& known) const;
  // Null unless this is a map with that key.
  const Item* find(std::string_view name) const;
  const Item& at(std::string_view name) const;
  // Empty if there is no such key.
  std::string text_at(std::string_view name) const;
  std::vector<std::string> texts_at(std::string_view name) const;
  // For a step that takes its main argument alone, or among options under that key.
  const Item& or_at(std::string_view name) const { return kind == Kind::map ? at(name) : *this; }

  PipelineError error(std::string_view message, const std::string& hint = {}) const;
};

// Gives the root of a schema file, whose version it has checked.
using ReadSchemaFile = Item (*)(const std::filesystem::path&);

// The enumerator at the place of its name.
template <class Enum>
Enum named(const Item& item, const std::vector<std::string>& names, int first = 0) {
  return static_cast<Enum>(std::ranges::find(names, item.choice(names)) - names.begin() + first);
}

}  // namespace graphynx::pipeline
