#include "expr/regex/automaton.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace graphynx::regex {
namespace {

using NodeSet = std::bitset<Nfa::most_nodes>;

// All that an assertion can ask about the byte on one side of a position.
enum class Side : u8 { edge, word, other };
constexpr std::array sides{Side::edge, Side::word, Side::other};

class AutomatonBuilder {
 public:
  explicit AutomatonBuilder(const Nfa& nfa)
      : nfa_(nfa),
        sees_words_(std::ranges::count(nfa.nodes, Nfa::Node::Kind::word_boundary, &Nfa::Node::kind) != 0),
        ways_(nfa.nodes.size()) {
    find_classes();
    for (u32 byte = 0; byte < 256; ++byte) made_.first_columns[byte] = column_of(nfa.start, side_of(byte));
    for (const ByteClass& bytes : classes_) {
      for (u32 node = 0; node < nfa.nodes.size(); ++node) {
        if (bytes.takers[node]) column_of(nfa.nodes[node].next, bytes.side);
      }
    }
    // One entry is spare, so that a row may start at an odd offset.
    row_size_ = round_up(classes_.size() + columns_.size() + 1, 2);
  }

  std::optional<Automaton> build() && {
    offset_of({{}, Side::edge, false});
    for (std::size_t next = 0; next < states_.size(); ++next) {
      if (states_.size() * row_size_ > std::size_t{UINT16_MAX}) return {};
      made_.table.resize((next + 1) * row_size_);
      const State state = states_[next];
      for (const Side before : sides) {
        if (before != Side::word || sees_words_) fill_row(state, before, &made_.table[offset_of(state)]);
      }
    }
    return std::move(made_);
  }

 private:
  // Bytes that no node and no assertion tells apart.
  struct ByteClass {
    NodeSet takers;
    Side side;
    bool operator==(const ByteClass&) const = default;
  };

  // What is known at a byte, once the text has been read from its end back to that byte.
  struct State {
    // The nodes that take the byte and go on to a match.
    NodeSet live;
    Side side;
    bool precedes_match;
    bool operator==(const State&) const = default;
  };
  struct StateHash {
    std::size_t operator()(const State& state) const { return std::hash<NodeSet>()(state.live); }
  };

  // The preferred way from a node to the next byte or to the match's end.
  struct Way {
    bool is_known = false;
    bool succeeds = false;
    u32 last_node = 0;
    u32 slots = 0;
  };

  Side side_of(u32 byte) const {
    if (byte == Automaton::separator) return Side::edge;
    const bool is_word = byte - '0' < 10 || (byte | 0x20) - 'a' < 26 || byte == '_';
    return is_word && sees_words_ ? Side::word : Side::other;
  }

  void find_classes() {
    for (u32 byte = 0; byte < 256; ++byte) {
      ByteClass own{{}, side_of(byte)};
      for (u32 node = 0; node < nfa_.nodes.size(); ++node) own.takers[node] = nfa_.nodes[node].bytes[byte];
      const auto found = std::ranges::find(classes_, own);
      made_.classes[byte] = static_cast<u8>(found - classes_.begin());
      if (found == classes_.end()) classes_.push_back(own);
    }
  }

  // The column of the moves from a node, after a byte of that side.
  u16 column_of(u32 node, Side before) {
    return columns_.try_emplace({node, before}, static_cast<u16>(classes_.size() + columns_.size())).first->second;
  }

  u32 offset_of(const State& state) {
    const auto offset = static_cast<u32>(states_.size() * row_size_ + (state.precedes_match ? 1 : 0));
    const auto [entry, is_new] = offsets_.try_emplace(state, offset);
    if (is_new) states_.push_back(state);
    return entry->second;
  }

  // At the position between a byte of the side `before` and the byte of `state`.
  Way way_from(u32 at, const State& state, Side before) {
    if (ways_[at].is_known) return ways_[at];
    const Nfa::Node& node = nfa_.nodes[at];
    const auto on_if = [&](bool holds) { return holds ? way_from(node.next, state, before) : Way{}; };
    Way way;
    switch (node.kind) {
      case Nfa::Node::Kind::accept: way = {.succeeds = true, .last_node = at}; break;
      case Nfa::Node::Kind::byte: way = {.succeeds = state.live[at], .last_node = at}; break;
      case Nfa::Node::Kind::split:
        way = on_if(true);
        if (!way.succeeds) way = way_from(node.other, state, before);
        break;
      case Nfa::Node::Kind::save:
        way = on_if(true);
        way.slots |= 1U << node.slot;
        break;
      case Nfa::Node::Kind::text_start: way = on_if(before == Side::edge); break;
      case Nfa::Node::Kind::text_end: way = on_if(state.side == Side::edge); break;
      case Nfa::Node::Kind::word_boundary: way = on_if((before == Side::word) != (state.side == Side::word)); break;
    }
    way.is_known = true;
    return ways_[at] = way;
  }

  // Fills the transitions and the moves that have a byte of the side `before` on their left.
  void fill_row(const State& state, Side before, u32* row) {
    std::ranges::fill(ways_, Way{});
    NodeSet succeeding;
    for (u32 at = 0; at < nfa_.nodes.size(); ++at) {
      const Nfa::Node& node = nfa_.nodes[at];
      succeeding[at] = node.kind == Nfa::Node::Kind::byte && way_from(node.next, state, before).succeeds;
    }
    const bool starts_match = way_from(nfa_.start, state, before).succeeds;
    for (std::size_t index = 0; index < classes_.size(); ++index) {
      if (classes_[index].side == before)
        row[index] = offset_of({classes_[index].takers & succeeding, before, starts_match});
    }
    for (const auto& [from, column] : columns_) {
      const Way way = from.second == before ? way_from(from.first, state, before) : Way{};
      if (way.succeeds) row[column] = move_along(way, state.side);
    }
  }

  // `taken` is the side of the byte that the way takes.
  u32 move_along(const Way& way, Side taken) const {
    const u32 slots = way.slots << Automaton::slots_shift;
    if (nfa_.nodes[way.last_node].kind == Nfa::Node::Kind::accept) return slots;
    u32 next = nfa_.nodes[way.last_node].next;
    u32 skip = 0;
    // The side of a skipped byte is unknown, which matters only to a word boundary.
    for (; !sees_words_ && skip < Automaton::longest_skip && nfa_.nodes[next].kind == Nfa::Node::Kind::byte; ++skip)
      next = nfa_.nodes[next].next;
    return slots | skip << Automaton::column_bits | columns_.at({next, taken});
  }

  static_assert(256 + sides.size() * Nfa::most_nodes < 1U << Automaton::column_bits);

  const Nfa& nfa_;
  bool sees_words_;
  std::vector<Way> ways_;
  std::vector<ByteClass> classes_;
  std::map<std::pair<u32, Side>, u16> columns_;
  std::size_t row_size_ = 0;
  std::vector<State> states_;
  std::unordered_map<State, u32, StateHash> offsets_;
  Automaton made_{};
};

}  // namespace

std::optional<Automaton> make_automaton(const Nfa& nfa) { return AutomatonBuilder(nfa).build(); }

}  // namespace graphynx::regex
