#include "frontends/yaml/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/limits.hpp"
#include "base/strings.hpp"
#include "base/utf8.hpp"
#include "frontends/yaml/long_words.hpp"

namespace graphynx::pipeline {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string read_text(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || std::filesystem::is_directory(file)) {
    const std::string why = std::generic_category().message(stream ? EISDIR : errno);
    throw PipelineError(fmt::format("cannot open the pipeline file {}: {}", file.string(), why), "check the path");
  }
  std::ostringstream content;
  content << stream.rdbuf();
  std::string text = std::move(content).str();
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (!is_utf8(text)) {
    throw PipelineError(fmt::format("{} is not UTF-8 text", file.string()), "a pipeline file is YAML, saved as UTF-8");
  }
  return text;
}

std::string_view line_of(std::string_view text, int line) {
  for (; line > 0 && text.find('\n') != npos; --line) text.remove_prefix(text.find('\n') + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

// SQL and YAML give meanings to the same characters. This guesses which of them broke the line.
std::string syntax_hint(std::string_view line, std::string_view complaint) {
  const auto has = [&](std::string_view part) { return line.find(part) != npos; };
  const auto mentions = [&](std::string_view word) { return complaint.find(word) != npos; };
  const std::size_t bracket = line.find_first_of("[{");
  if (line.find('\t') < line.find_first_not_of(" \t")) return "indent with spaces, not tabs";
  if (has("*") && (mentions("alias") || mentions("anchor"))) {
    return "YAML reads a leading * as an alias: put the value in quotes, as in \"*\" or \"* exclude (id)\"";
  }
  if (has("${") && bracket < line.find("${")) return "inside [...] or {...}, put a value with ${name} in quotes";
  if (mentions("map value") && line.find(": ") != line.rfind(": ")) {
    return "YAML reads `: ` as the end of a key: put the whole expression in quotes";
  }
  if (mentions("flow") && bracket != npos) {
    return "close each [ and {; inside them, put quotes around an expression that holds brackets, quotes or commas";
  }
  if (has(": '") || has(": \"") || has("- '") || has("- \"")) {
    return "a value that starts with a quote must end with it: wrap the whole expression in the other kind of quotes";
  }
  return "check the indentation, and that every bracket and quote before this point is closed";
}

// The length of the expression that starts `text`, up to a comma or bracket outside its parentheses and quotes.
std::size_t expression_length(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\'' || c == '"') at = std::min(text.find(c, at + 1), text.size());
    if (c == '(') ++depth;
    if (c == ')') --depth;
    if (c == ']' || c == '}' || (c == ',' && depth == 0)) return depth == 0 ? at : 0;
  }
  return 0;
}

class Converter {
 public:
  // `source` is shortened by `words`, and had `full_size` bytes.
  Converter(std::string file, std::string_view source, const LongWords& words, std::size_t full_size)
      : file_(std::move(file)), source_(source), words_(words), full_size_(full_size) {}

  Item convert(const YAML::Node& node, std::string key, const YAML::Mark& mark, int depth) {
    Item item;
    item.key = std::move(key);
    item.location = fmt::format("{}:{}", file_, std::max(mark.line, 0) + 1);
    // An alias can contain itself, or double the tree at each level.
    if (static_cast<u64>(depth) > limit_of(Limit::yaml_depth))
      throw item.error("the file nests too deeply", limit_hint(Limit::yaml_depth));
    if (node.IsScalar()) item.scalar = words_.restored(node.Scalar());
    items_ += 1 + (item.key.size() + item.scalar.size()) / 256;
    if (items_ > limit_of(Limit::yaml_items) + full_size_)
      throw item.error("the file repeats too much", limit_hint(Limit::yaml_items));
    if (node.Tag().size() > 1 && node.Tag().starts_with('!')) {
      throw item.error(fmt::format("YAML reads {} as a tag", quote(node.Tag())), "for negation, write `not`");
    }
    if (node.IsSequence() || node.IsMap()) {
      item.kind = node.IsMap() ? Item::Kind::map : Item::Kind::list;
      add_children(node, item, depth);
    } else {
      if (!node.IsScalar()) item.scalar = null_as_written(node, " ,]}\r\n");
      item.kind = node.IsScalar() || !item.scalar.empty() ? Item::Kind::scalar : Item::Kind::empty;
    }
    return item;
  }

 private:
  std::size_t offset_of(const YAML::Node& node) const {
    return std::min(static_cast<std::size_t>(node.Mark().pos), source_.size());
  }

  // YAML drops the spelling of a null, but to us `null` is an expression, or a cell to look for.
  std::string null_as_written(const YAML::Node& node, std::string_view ends) const {
    const std::string_view rest = source_.substr(offset_of(node));
    const std::string_view word = rest.substr(0, rest.find_first_of(ends));
    return std::string(to_lower(word) == "null" ? word : "");
  }

  void add_children(const YAML::Node& node, Item& parent, int depth) {
    std::size_t consumed = 0;
    std::unordered_map<std::string, std::size_t> places;
    for (const auto& child : node) {
      const YAML::Node first = node.IsMap() ? child.first : YAML::Node(child);
      const YAML::Node value = node.IsMap() ? child.second : YAML::Node(child);
      if (offset_of(first) < consumed && offset_of(first) > offset_of(node)) continue;

      std::string key = parent.key;
      if (node.IsMap()) key = first.IsScalar() ? words_.restored(first.Scalar()) : null_as_written(first, " :");
      Item item = convert(value, key, first.Mark(), depth + 1);
      if (node.IsMap() && key.empty()) throw item.error("a key must be a name");
      if (node.IsMap() && !places.try_emplace(key, parent.children.size()).second) {
        throw item.error(fmt::format("the key {} is given twice", quote(key)),
                         "the first is at " + parent.children[places.at(key)].location);
      }
      if (node.Style() == YAML::EmitterStyle::Flow) consumed = std::max(consumed, rejoin(value, item));
      parent.children.push_back(std::move(item));
    }
  }

  // YAML cuts `[f(a, b)]` at the comma. Takes the whole call from the source, and returns where it ends.
  std::size_t rejoin(const YAML::Node& node, Item& item) const {
    const bool is_plain = node.IsScalar() && node.Tag() == "?";
    if (!is_plain || std::ranges::count(item.scalar, '(') <= std::ranges::count(item.scalar, ')')) return 0;
    const std::size_t start = offset_of(node);
    const std::size_t length = expression_length(source_.substr(start));
    if (length == 0) return 0;
    item.scalar = words_.restored(source_.substr(start, length));
    item.scalar.erase(item.scalar.find_last_not_of(" \t\r\n") + 1);
    return start + length;
  }

  std::string file_;
  std::string_view source_;
  const LongWords& words_;
  std::size_t full_size_;
  std::size_t items_ = 0;
};

struct DocumentStart final : YAML::EventHandler {
  using Style = YAML::EmitterStyle::value;
  void OnDocumentStart(const YAML::Mark& at) override { mark = at; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  YAML::Mark mark;
};

// YAML::LoadAll will not do: at a stray comma it finds one empty document after another, without end.
void require_one_document(const std::string& source) {
  std::istringstream stream(source);
  YAML::Parser parser(stream);
  DocumentStart start;
  if (!parser.HandleNextDocument(start) || !parser.HandleNextDocument(start)) return;
  const bool is_comma = line_of(source, start.mark.line).find(',', start.mark.column) == std::size_t(start.mark.column);
  throw YAML::ParserException(start.mark, is_comma ? "a comma stands outside all brackets"
                                                   : "a pipeline file holds one document, but another starts here");
}

}  // namespace

Item read_yaml(const std::filesystem::path& file) { return parse_yaml(read_text(file), file.string()); }

Item parse_yaml(const std::string& source, const std::string& name) {
  try {
    LongWords words;
    const std::string text = words.shortened(source);
    require_one_document(text);
    const YAML::Node root = YAML::Load(text);
    return Converter(name, text, words, source.size()).convert(root, "", root.Mark(), 0);
  } catch (const YAML::DeepRecursion& error) {
    throw PipelineError(fmt::format("{}:{}: the file nests too deeply", name, error.mark.line + 1),
                        limit_hint(Limit::yaml_depth));
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line, 0);
    throw PipelineError(fmt::format("{}:{}: bad YAML: {}", name, line + 1, error.msg),
                        syntax_hint(line_of(source, line), error.msg));
  }
}

}  // namespace graphynx::pipeline
