#include "plan/lower_aggregate.hpp"

#include <map>
#include <tuple>

#include "operators/join/lookup_table.hpp"

namespace graphynx {
namespace {

std::vector<Value> lower_keys(const Aggregate& aggregate, Lowering& lowering, GroupLayout& layout) {
  Assembler& code = lowering.code();
  std::vector<DType> types;
  std::vector<Lowered> keys;
  for (const Definition& key : aggregate.keys) {
    types.push_back(key.value->type);
    keys.push_back(lowering.lower(*key.value));
  }
  layout.key_order = text_first(types);
  const Value zero = code.integer(0);
  std::vector<Value> words;
  std::vector<Value> null_words(keys.size() / 64 + 1, zero);
  std::vector<Value> texts;
  for (const std::size_t index : layout.key_order) {
    const auto [value, valid] = keys[index];
    const Value bit = code.select(valid, zero, code.integer(static_cast<i64>(u64{1} << (words.size() % 64))));
    Value& nulls = null_words[words.size() / 64];
    nulls = nulls == zero ? bit : code.apply(Op::bit_xor, {nulls, bit});
    words.push_back(code.select(valid, key_word(code, value, types[index]), zero));
    if (types[index].is_variable()) texts.push_back(value);
  }
  words.insert(words.end(), null_words.begin(), null_words.end());
  layout.shape = {static_cast<u32>(words.size()), static_cast<u32>(texts.size())};
  words.insert(words.end(), texts.begin(), texts.end());
  return words;
}

// Agrees with `rank_of_word`.
Value rank_of(Assembler& code, Value value, const DType& type) {
  if (type.is_float()) return code.apply(Op::rank, {widen_to_f64(code, value, type)});
  if (type == DType::u64) return value;
  return code.apply(Op::bit_xor, {key_word(code, value, type), code.integer(static_cast<i64>(GX_SIGN_BIT))});
}

// A float of any size is kept as an f64.
Value picked_word(Assembler& code, Value value, const DType& type) {
  if (type.is_float()) return code.apply(Op::bits, {widen_to_f64(code, value, type)});
  return type == DType::boolean ? code.apply(Op::to_i64, {value}) : value;
}

std::pair<Accumulation, Value> accumulation_of(Assembler& code, Reduction reduction, Value value, const DType& type) {
  if (reduction == Reduction::sum || reduction == Reduction::average || is_spread(reduction)) {
    if (type.is_float()) return {Accumulation::float_sum, code.apply(Op::bits, {value})};
    return {type.is_unsigned() ? Accumulation::unsigned_sum : Accumulation::signed_sum, value};
  }
  const bool is_minimum = reduction == Reduction::minimum;
  if (type.is_variable()) return {is_minimum ? Accumulation::least_text : Accumulation::greatest_text, value};
  const Value rank = rank_of(code, value, type);
  return {Accumulation::largest, is_minimum ? code.apply(Op::bit_xor, {rank, code.integer(-1)}) : rank};
}

}  // namespace

GroupLayout lower_aggregate(const Aggregate& aggregate, std::size_t output, Lowering& lowering, bool travels) {
  Assembler& code = lowering.code();
  GroupLayout layout;
  std::vector<Value> arguments = lower_keys(aggregate, lowering, layout);

  std::map<std::tuple<Accumulation, Value, Value>, u32> shared;
  const auto accumulator = [&](Accumulation kind, Value valid, Value value) {
    const auto [entry, is_new] = shared.try_emplace({kind, valid, value}, 0);
    if (is_new || travels) {
      entry->second = layout.add_accumulator(kind);
      arguments.insert(arguments.end(), {valid, value});
    }
    return entry->second;
  };
  for (const Aggregate::Measure& measure : aggregate.measures) {
    const auto [value, valid] = lowering.lower(*measure.value);
    GroupLayout::Measure& offsets = layout.measures.emplace_back();
    if (is_pick(measure.reduction)) {
      const bool is_first = measure.reduction == Reduction::first;
      const Accumulation of_word = is_first ? Accumulation::first : Accumulation::last;
      const Accumulation of_text = is_first ? Accumulation::first_text : Accumulation::last_text;
      offsets.value = accumulator(measure.value->type.is_variable() ? of_text : of_word, valid,
                                  picked_word(code, value, measure.value->type));
      // Every row with a value takes part, so the pick is null if another row ranks higher.
      offsets.count = measure.skips_nulls ? offsets.value : accumulator(of_word, code.flag(true), code.integer(0));
      continue;
    }
    offsets.count = accumulator(Accumulation::count, valid, code.integer(0));
    if (measure.reduction == Reduction::count) continue;
    const auto [kind, word] = accumulation_of(code, measure.reduction, value, measure.value->type);
    offsets.value = accumulator(kind, valid, word);
    if (!is_spread(measure.reduction)) continue;
    const Value square = code.apply(Op::multiply, {value, value});
    const Value error = code.apply(Op::multiply_add, {value, value, code.apply(Op::negate, {square})});
    offsets.squares = accumulator(kind, valid, code.apply(Op::bits, {square}));
    offsets.square_errors = accumulator(kind, valid, code.apply(Op::bits, {error}));
  }
  code.perform({Code::aggregate, Kind::none, std::move(arguments), output});
  return layout;
}

}  // namespace graphynx
