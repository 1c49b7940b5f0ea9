#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "frontends/yaml/long_words.hpp"
#include "frontends/yaml/yaml.hpp"

namespace graphynx::pipeline {
namespace {

// Beyond ASCII are characters that YAML takes for blanks or line ends.
void emit_scalar(YAML::Emitter& out, const std::string& text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c > '~' || c == '?'; }))
    out << YAML::DoubleQuoted;
  out << text;
}

void emit(YAML::Emitter& out, const Item& item, LongWords& words) {
  switch (item.kind) {
    case Item::Kind::empty: out << YAML::Null; break;
    case Item::Kind::scalar: emit_scalar(out, words.shortened(item.scalar)); break;
    case Item::Kind::list:
      if (std::ranges::all_of(item.children, [](const Item& child) { return child.kind == Item::Kind::scalar; }))
        out << YAML::Flow;
      out << YAML::BeginSeq;
      for (const Item& child : item.children) emit(out, child, words);
      out << YAML::EndSeq;
      break;
    case Item::Kind::map:
      out << YAML::BeginMap;
      for (const Item& child : item.children) {
        emit_scalar(out, words.shortened(child.key));
        emit(out, child, words);
      }
      out << YAML::EndMap;
      break;
  }
}

}  // namespace

std::string yaml_text(const Item& root) {
  YAML::Emitter out;
  LongWords words;
  emit(out, root, words);
  return words.restored({out.c_str(), out.size()}) + "\n";
}

}  // namespace graphynx::pipeline
