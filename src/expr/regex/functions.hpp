#pragma once

#include "columns/lists.hpp"
#include "expr/regex/patterns.hpp"
#include "expr/text_writer.hpp"

// What the regular expression functions make of one text's matches, whichever engine finds them. `search(from, found)`
// returns whether a match starts at or after that offset, and fills `found` with the first such match and its groups.
namespace graphynx::regex {

using Groups = std::array<std::string_view, 1 + most_groups>;

struct Re2Search {
  const Matcher& matcher;
  std::string_view text;
  bool is_whole = false;

  bool operator()(std::size_t from, std::span<std::string_view> found) const {
    return matcher.match(text, from, is_whole, found);
  }
};

GX_FN std::size_t offset_in(GxText text, std::string_view part) { return part.data() - as_view(text).data(); }

// One past the text's end, if the offset is at its end.
GX_FN std::size_t after_character(GxText text, std::size_t at) {
  return at == text.n ? at + 1 : gx_skip_codes(text, static_cast<u32>(at), 1);
}

// `found` is scratch space, which would be slow to clear for each row.
GX_FN GxText extract(GxText text, const auto& search, i64 group, Groups& found) {
  const bool has_match = search(0, std::span(found).first(group + 1));
  return has_match && !found[group].empty() ? as_text(found[group]) : gx_text(text.p, 0);
}

// A list of a group in each match or, for a negative group, of what is between the matches.
GX_FN GxText extract_all(GxText text, const auto& search, i64 group, ListBuilder& list, Arena& arena) {
  const std::string_view all = as_view(text);
  Groups found;
  std::size_t part = 0;
  for (std::size_t at = 0; at <= all.size() && search(at, std::span(found).first(std::max<i64>(group, 0) + 1));) {
    const std::size_t start = offset_in(text, found[0]);
    at = start + found[0].size();
    if (group >= 0) {
      found[group].data() != nullptr ? list.add_text(found[group]) : list.add_null();
    } else if (at != part && start != all.size()) {
      list.add_text(all.substr(part, start - part));
      part = at;
    }
    if (found[0].empty()) at = after_character(text, at);
  }
  if (group < 0) list.add_text(all.substr(part));
  if (list.fits()) return as_text(arena.copy(list.finish()));
  list = {};
  return as_text(arena.copy(too_long));
}

class Rewriter {
 public:
  // In the replacement, which RE2 has checked, a backslash comes before a group's number or another backslash.
  Rewriter(GxText replacement, bool is_global, Arena& arena) : is_global_(is_global), arena_(arena), writer_(arena) {
    for (std::string_view rest = arena.copy(as_view(replacement)); !rest.empty();) {
      const std::size_t escape = std::min(rest.find('\\'), rest.size());
      const bool is_group = escape + 1 < rest.size() && rest[escape + 1] != '\\';
      const std::size_t group = is_group ? rest[escape + 1] - '0' : no_group;
      pieces_.push_back({as_text(rest.substr(0, is_group ? escape : escape + 1)), group});
      if (is_group) groups_ = std::max(groups_, group + 1);
      rest.remove_prefix(std::min(escape + 2, rest.size()));
    }
  }

  // The text must have padding after it.
  GX_FN GxText rewrite(GxText text, const auto& search) {
    std::size_t copied = 0;
    bool has_match = false;
    for (std::size_t at = 0; at <= text.n && search(at, std::span(found_).first(groups_));) {
      const std::size_t start = offset_in(text, found_[0]);
      // As in RE2, an empty match just after another does not count.
      if (has_match && found_[0].empty() && start == copied) {
        at = after_character(text, at);
        continue;
      }
      writer_.append(text.p + copied, start - copied);
      append_replacement();
      at = copied = start + found_[0].size();
      has_match = true;
      if (!is_global_ || writer_.size() > GX_MAX_TEXT_SIZE) break;
    }
    if (!has_match) return text;
    writer_.append(text.p + copied, text.n - copied);
    if (writer_.size() <= GX_MAX_TEXT_SIZE) return writer_.finish();
    writer_.discard();
    return as_text(arena_.copy(too_long));
  }

 private:
  static constexpr std::size_t no_group = ~std::size_t{0};

  struct Piece {
    GxText literal;
    std::size_t group;
  };

  GX_FN void append_replacement() {
    for (const Piece& piece : pieces_) {
      writer_.append(piece.literal);
      if (piece.group == no_group || found_[piece.group].empty() || writer_.size() > GX_MAX_TEXT_SIZE) continue;
      writer_.append(as_text(found_[piece.group]));
    }
  }

  bool is_global_;
  Arena& arena_;
  TextWriter writer_;
  std::vector<Piece> pieces_;
  // The match, and the groups up to the last that the replacement has.
  std::size_t groups_ = 1;
  Groups found_;
};

}  // namespace graphynx::regex
