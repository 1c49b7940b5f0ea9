#include "frontends/yaml/fitted_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/nn/model.hpp>
#include <set>

#include "frontends/yaml/steps.hpp"
#include "frontends/yaml/version.hpp"
#include "graph/options/file_options.hpp"

namespace graphynx::pipeline {
namespace {

namespace fs = std::filesystem;

Item new_item(Item::Kind kind, std::string key) {
  Item item;
  item.kind = kind;
  item.key = std::move(key);
  return item;
}

// Nothing in it is taken for a param.
Item literal(std::string key, std::string text) {
  for (std::size_t at = text.find("${"); at != std::string::npos; at = text.find("${", at + 3)) text.insert(at, "$");
  Item item = new_item(Item::Kind::scalar, std::move(key));
  item.scalar = std::move(text);
  return item;
}

Item map_of(std::string key, const auto& pairs, const auto& spell) {
  Item map = new_item(Item::Kind::map, std::move(key));
  for (const auto& [name, value] : pairs) {
    std::erase_if(map.children, [&](const Item& earlier) { return earlier.key == name; });
    map.children.push_back(literal(name, spell(value)));
  }
  return map;
}

Item columns_of(std::string key, const Schema& columns) {
  Item map = new_item(Item::Kind::map, std::move(key));
  for (const Field& column : columns) map.children.push_back(literal(column.name, column.type.spelling()));
  return map;
}

Item list_of(const std::string& key, const std::vector<std::string>& texts) {
  Item list = new_item(Item::Kind::list, key);
  for (const std::string& text : texts) list.children.push_back(literal(key, text));
  return list;
}

Item lists_of(std::string key, const Learned& lists) {
  Item map = new_item(Item::Kind::map, std::move(key));
  for (const auto& [name, texts] : lists) map.children.push_back(list_of(name, texts));
  return map;
}

Item spelling_item(const Spelling& spelling) {
  const auto mark_text = [](char mark) { return std::string(1, mark); };
  const auto order_name = [](DateOrder order) { return date_order_names[static_cast<int>(order) - 1]; };
  Item map = new_item(Item::Kind::map, "fitted_spelling");
  if (spelling.delimiter) map.children.push_back(literal("delimiter", mark_text(*spelling.delimiter)));
  if (!spelling.decimal.empty()) map.children.push_back(map_of("decimal", spelling.decimal, mark_text));
  if (!spelling.date_order.empty()) map.children.push_back(map_of("date_order", spelling.date_order, order_name));
  if (!spelling.plain_numbers.empty()) map.children.push_back(list_of("plain_numbers", spelling.plain_numbers));
  return map;
}

// A step that has its main argument alone gets it under `main_key`.
void set_option(Item& step, const std::string& main_key, Item option) {
  if (step.kind != Item::Kind::map) {
    Item main = std::exchange(step, new_item(Item::Kind::map, step.key));
    main.key = main_key;
    step.children.push_back(std::move(main));
  }
  std::erase_if(step.children, [&](const Item& earlier) { return earlier.key == option.key; });
  step.children.push_back(std::move(option));
}

const Item& step_in(const Item& entry) { return *std::ranges::find_if_not(entry.children, is_beside_step); }

std::string saved_name(std::string flow) {
  std::ranges::replace(flow, '#', '/');
  return flow;
}

class Rewriter {
 public:
  Rewriter(const Loader& loader, const FitReport& fit) : loader_(loader), fit_(fit) {
    for (const auto& [name, value] : loader.main_file().params)
      params_[name] = value.kind == Item::Kind::empty ? value : literal(name, value.scalar);
  }

  FittedFile run(const Item* written_params) && {
    std::set<std::string> used;
    for (const auto& [item, name] : loader_.references()) used.insert(name);
    for (const Loader::AddedFlow& flow : loader_.flows()) {
      if (!used.contains(flow.name)) take_inputs_of(flow);
      const auto writes = [](const Item& entry) { return step_in(entry).key == "write"; };
      if (!used.contains(flow.name) || std::ranges::any_of(flow.steps->list(), writes)) mark_as_run(flow);
    }
    for (const Loader::AddedFlow& flow : loader_.flows()) {
      for (const Item& entry : flow.steps->list())
        place_files(step_in(entry), *flow.file, written_params, flows_that_run_.contains(flow.name));
    }
    Item flows = new_item(Item::Kind::map, "flows");
    for (const Loader::AddedFlow& flow : loader_.flows()) flows.children.push_back(saved_flow(flow));
    Item params = new_item(Item::Kind::map, "params");
    for (auto& [name, value] : params_) params.children.push_back(std::move(value));
    file_.root = new_item(Item::Kind::map, "");
    file_.root.children = {literal("graphynx", std::string(format_version)), std::move(params), std::move(flows)};
    return std::move(file_);
  }

 private:
  std::string main_param(const Item& path, const File& file) const {
    return file.prefix.empty() ? leading_param(path) : "";
  }

  static std::string name_of(const Loader::AddedFlow& flow, const Item& entry) {
    return fmt::format("{}.{}", flow.name, &entry - flow.steps->list().data() + 1);
  }

  const Loader::AddedFlow& flow_named_by(const Item& reference) const {
    return *std::ranges::find(loader_.flows(), loader_.references().at(&reference), &Loader::AddedFlow::name);
  }

  const Frozen* newly_frozen(const std::string& step) const {
    const auto found = std::ranges::find(fit_.frozen, step, [](const auto& entry) { return entry.first; });
    return found != fit_.frozen.end() ? &found->second : nullptr;
  }

  // A flow that only gave a join its frozen side is never run again, and its files may be the training data.
  void mark_as_run(const Loader::AddedFlow& flow) {
    if (!flows_that_run_.insert(flow.name).second) return;
    for (const Item& entry : flow.steps->list()) {
      const Item& step = step_in(entry);
      if (step.key != "from" && step.key != "concat" && step.key != "join") continue;
      const Frozen* tables = newly_frozen(name_of(flow, entry));
      if (tables != nullptr && tables->at(0).first == "right") continue;
      for (const Item& other : step.or_at("with").list()) mark_as_run(flow_named_by(other));
    }
  }

  // The rows that run through a flow are the input. What is joined to them is a side table.
  void take_inputs_of(const Loader::AddedFlow& flow) {
    for (const Item& entry : flow.steps->list()) {
      const Item& step = step_in(entry);
      if (step.key == "read") take_input(path_item(step), *flow.file);
      const Frozen* tables = step.key == "join" ? newly_frozen(name_of(flow, entry)) : nullptr;
      const bool joins_input = tables != nullptr && tables->at(0).first == "left";
      if (step.key != "from" && step.key != "concat" && !joins_input) continue;
      for (const Item& other : step.or_at("with").list()) take_inputs_of(flow_named_by(other));
    }
  }

  // A second read of the same path is the same input.
  std::string param_for(const Item& paths, const File& file) {
    std::vector<fs::path> named;
    for (const Item& path : paths.list())
      named.push_back(path_named_by(path, file.path.parent_path()).lexically_normal());
    const auto [found, is_new] = params_by_paths_.try_emplace(std::move(named), "input");
    std::string& param = found->second;
    for (int number = 2; is_new && params_.contains(param); ++number) param = fmt::format("input_{}", number);
    return param;
  }

  void take_input(const Item& paths, const File& file) {
    if (!inputs_.insert(&paths).second) return;
    std::string param = paths.list().size() == 1 ? main_param(paths.list()[0], file) : "";
    if (param.empty()) {
      param = param_for(paths, file);
      new_texts_[&paths] = "${" + param + "}";
    }
    params_[param] = new_item(Item::Kind::empty, param);
    if (std::ranges::count(file_.inputs, param) == 0) file_.inputs.push_back(param);
  }

  void place_files(const Item& step, const File& file, const Item* written_params, bool is_run) {
    const bool has_files =
        step.key == "model" || step.key == "kernel" || (step.key == "read" && !inputs_.contains(&path_item(step)));
    for (const Item& path : has_files ? path_item(step).list() : std::span<const Item>()) {
      // A table in memory has no file to copy, and what lies beside the input goes on doing so.
      if (step.key == "read" && loader_.options().tables.contains(path.text())) {
        take_input(path_item(step), file);
      } else if (is_run && (step.key != "read" || std::ranges::count(file_.inputs, main_param(path, file)) == 0))
        copy_in(path, file, step.key == "model");
    }
    if (step.key == "read" && step.find("schema") != nullptr) copy_in(step.at("schema"), file);
    // Where the training rows went is no default for new ones.
    const Item* output = step.key == "write" ? &path_item(step) : step.find("rejects");
    const std::string param =
        output != nullptr && (step.key == "write" || step.key == "read") ? main_param(*output, file) : "";
    if (param.empty() || !file.params.at(param).from_caller) return;
    const Item& written = written_params->at(param);
    params_[param] = written.scalar.find("${") == std::string::npos ? written : new_item(Item::Kind::empty, param);
  }

  // A model with such files gets a folder of its own, in which they keep their names.
  std::vector<FittedFile::Copy>::iterator copy_external_data(std::ptrdiff_t index) {
    const fs::path model = file_.copies[index].from;
    const std::vector<fs::path> files =
        model.extension() == ".onnx" && fs::exists(model) ? nn::Model::load(model).files() : std::vector<fs::path>();
    const fs::path folder = file_.copies[index].to;
    for (std::size_t i = 1; i < files.size(); ++i)
      file_.copies.push_back(
          {files[i], folder / files[i].lexically_relative(fs::absolute(model).lexically_normal().parent_path())});
    if (files.size() > 1) file_.copies[index].to = folder / model.filename();
    return file_.copies.begin() + index;
  }

  void copy_in(const Item& path, const File& file, bool is_model = false) {
    const fs::path from = path_named_by(path, file.path.parent_path()).lexically_normal();
    auto copy = std::ranges::find(file_.copies, from, &FittedFile::Copy::from);
    if (copy == file_.copies.end()) {
      const fs::path base = fixed_part(from);
      fs::path last = (fs::absolute(base.empty() ? "." : base) / "").lexically_normal().parent_path().filename();
      // The root has no name, and its copy would replace the folder itself.
      if (last.empty()) last = "files";
      fs::path to = last;
      for (int number = 2; !names_.insert(to).second; ++number) to = fs::path(std::to_string(number)) / last;
      if (base != from) to /= base.empty() ? from : from.lexically_relative(base);
      copy = file_.copies.insert(copy, {from, to});
      if (is_model) copy = copy_external_data(copy - file_.copies.begin());
    }
    const std::string param = main_param(path, file);
    if (path.written == "${" + param + "}" && std::ranges::count(file_.inputs, param) == 0)
      params_[param] = literal(param, copy->to.string());
    else
      new_texts_[&path] = literal("", copy->to.string()).scalar;
  }

  // The params of other files are filled in.
  Item saved(const Item& item, const File& file) const {
    Item copy = literal(item.key, item.scalar);
    if (const auto text = new_texts_.find(&item); text != new_texts_.end()) {
      copy.scalar = text->second;
      return copy;
    }
    if (const auto flow = loader_.references().find(&item); flow != loader_.references().end())
      return literal(item.key, saved_name(flow->second));
    copy.kind = item.kind;
    if (file.prefix.empty() && !item.written.empty()) copy.scalar = item.written;
    for (const Item& child : item.children) copy.children.push_back(saved(child, file));
    return copy;
  }

  void add_what_was_learned(const std::string& name, Item& step) const {
    const auto is_named = [&](const auto& entry) { return entry.first == name; };
    if (const auto read = std::ranges::find_if(fit_.reads, is_named); read != fit_.reads.end()) {
      const ReadOptions& options = read->second;
      set_option(step, "path", columns_of("fixed", options.fixed));
      if (options.fitted_spelling) set_option(step, "path", spelling_item(*options.fitted_spelling));
    }
    const auto fitted = std::ranges::find_if(fit_.steps, is_named);
    if (fitted == fit_.steps.end()) return;
    set_option(step, "columns", lists_of("learned", fitted->second));
    std::erase_if(step.children, [](const Item& option) { return option.key == "columns"; });
  }

  Item saved_flow(const Loader::AddedFlow& flow) const {
    Item steps = new_item(Item::Kind::list, saved_name(flow.name));
    for (const Item& entry : flow.steps->list()) {
      std::vector<Item>& parts = steps.children.emplace_back(saved(entry, *flow.file)).children;
      const std::string name = name_of(flow, entry);
      add_what_was_learned(name, *std::ranges::find_if_not(parts, is_beside_step));
      if (const Frozen* tables = newly_frozen(name)) parts.push_back(lists_of("frozen", *tables));
    }
    return steps;
  }

  const Loader& loader_;
  const FitReport& fit_;
  std::map<std::string, Item> params_;
  std::set<const Item*> inputs_;
  std::map<std::vector<fs::path>, std::string> params_by_paths_;
  std::set<std::string> flows_that_run_;
  std::map<const Item*, std::string> new_texts_;
  std::set<fs::path> names_{file_in_folder};
  FittedFile file_;
};

}  // namespace

std::string leading_param(const Item& item) {
  const std::string& text = item.written.empty() ? item.scalar : item.written;
  return text.starts_with("${") ? text.substr(2, text.find('}') - 2) : "";
}

fs::path fixed_part(const fs::path& pattern) {
  std::error_code ignored;
  if (fs::exists(pattern, ignored)) return pattern;
  fs::path fixed;
  for (const fs::path& part : pattern) {
    if (part.string().find_first_of("*?[{") != std::string::npos) break;
    fixed /= part;
  }
  return fixed;
}

FittedFile fitted_file(const Loader& loader, const Item& root, const FitReport& fit) {
  return Rewriter(loader, fit).run(root.find("params"));
}

}  // namespace graphynx::pipeline
