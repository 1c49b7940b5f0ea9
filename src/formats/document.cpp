#include "formats/document.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.hpp"

namespace graphynx {
namespace {

constexpr std::size_t deepest = 32;

class Builder final : public nlohmann::json::json_sax_t {
 public:
  explicit Builder(std::size_t bytes) : room_(bytes) {}

  bool null() override { return number(std::numeric_limits<f64>::quiet_NaN()); }
  bool boolean(bool value) override { return number(value ? 1 : 0, Document::Kind::boolean); }
  bool number_integer(number_integer_t value) override { return integer(value); }
  bool number_unsigned(number_unsigned_t value) override { return integer(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return number(value); }
  bool string(string_t& value) override {
    next().text = std::move(value);
    return true;
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(true); }
  bool start_array(std::size_t /*size*/) override { return open(false); }
  bool key(string_t& name) override {
    open_.back().first->members.emplace_back().key = std::move(name);
    return true;
  }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  Document root;

 private:
  Document& next() {
    if (open_.empty()) return root;
    Document& outer = *open_.back().first;
    if (open_.back().second) return outer.members.back();
    outer.kinds.push_back(Document::Kind::item);
    return outer.items.emplace_back();
  }
  // UBJSON can claim any count of nulls in a few bytes.
  bool number(f64 value, Document::Kind kind = Document::Kind::number) {
    const bool is_listed = !open_.empty() && !open_.back().second;
    if (is_listed) open_.back().first->kinds.push_back(kind);
    (is_listed ? *open_.back().first : next()).numbers.push_back(value);
    return room_-- != 0;
  }
  bool integer(auto value) {
    if (std::abs(static_cast<f64>(value)) >= 0x1p53 && !open_.empty() && !open_.back().second)
      open_.back().first->long_integers[open_.back().first->numbers.size()] = std::to_string(value);
    return number(static_cast<f64>(value));
  }
  bool open(bool is_object) {
    open_.emplace_back(&next(), is_object);
    return open_.size() <= deepest;
  }

  std::size_t room_;
  std::vector<std::pair<Document*, bool>> open_;
};

std::string as_strict_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!is_quoted && (c == 'N' || c == 'I') && (text.substr(at, 3) == "NaN" || text.substr(at, 8) == "Infinity")) {
      // It is infinite as an f32.
      strict += c == 'N' ? "null" : "1e308";
      at += c == 'N' ? 2 : 7;
      continue;
    }
    strict += c;
    if (is_quoted && c == '\\' && at + 1 < text.size()) strict += text[++at];
    is_quoted = is_quoted != (c == '"');
  }
  return strict;
}

}  // namespace

Document Document::parse(std::string_view bytes, bool is_binary) {
  using Json = nlohmann::json;
  Builder builder(bytes.size());
  if (!(is_binary ? Json::sax_parse(bytes, &builder, Json::input_format_t::ubjson)
                  : Json::sax_parse(as_strict_json(bytes), &builder)))
    throw PipelineError(std::string("it is not whole ") + (is_binary ? "UBJSON" : "JSON"),
                        "check that the file is whole");
  return std::move(builder.root);
}

std::string Document::spelling_of(std::size_t place) const {
  const auto found = long_integers.find(place);
  return found != long_integers.end() ? found->second : fmt::format("{}", numbers.at(place));
}

const Document* Document::find(std::string_view name) const {
  const auto found = std::ranges::find(members, name, &Document::key);
  return found != members.end() ? &*found : nullptr;
}

const Document& Document::at(std::string_view name) const {
  if (find(name) == nullptr) throw PipelineError("it is damaged: it has no " + quote(name));
  return *find(name);
}

}  // namespace graphynx
