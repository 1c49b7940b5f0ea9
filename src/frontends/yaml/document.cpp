#include "frontends/yaml/document.hpp"

#include <set>

#include "base/errors.hpp"
#include "frontends/yaml/loader.hpp"
#include "frontends/yaml/yaml.hpp"

// Between the items of a pipeline as callers have them, and as the loader does.
namespace graphynx {
namespace {

pipeline::Item own_item(const PipelineItem& given, const std::string& key, const std::string& location) {
  pipeline::Item item;
  item.kind = static_cast<pipeline::Item::Kind>(given.kind);
  item.key = key;
  item.location = given.location.empty() ? location : given.location;
  item.scalar = given.text;
  const bool is_map = given.kind == PipelineItem::Kind::map;
  std::set<std::string_view> keys;
  for (const PipelineItem& child : given.children) {
    if (is_map && child.key.empty()) throw item.error("a key must be a name");
    if (is_map && !keys.insert(child.key).second) throw item.error("the key " + quote(child.key) + " is given twice");
    item.children.push_back(own_item(child, is_map ? child.key : key, item.location));
  }
  return item;
}

PipelineItem public_item(const pipeline::Item& item) {
  PipelineItem shown{static_cast<PipelineItem::Kind>(item.kind), item.key, item.scalar, {}, item.location};
  for (const pipeline::Item& child : item.children) shown.children.push_back(public_item(child));
  return shown;
}

}  // namespace

pipeline::Item pipeline::item_of(const PipelineItem& root) { return own_item(root, "", "the pipeline"); }

PipelineItem read_pipeline(const std::filesystem::path& file) {
  return public_item(pipeline::read_yaml(pipeline::pipeline_file(file)));
}

std::string pipeline_text(const PipelineItem& root) { return pipeline::yaml_text(pipeline::item_of(root)); }

}  // namespace graphynx
