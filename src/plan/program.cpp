#include "plan/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "columns/value_text.hpp"
#include "graph/node_kind.hpp"
#include "operators/join/partitioned_join.hpp"
#include "plan/lower_aggregate.hpp"
#include "plan/lower_model.hpp"
#include "plan/null_faults.hpp"
#include "plan/stage_context.hpp"

namespace graphynx {
namespace {

// The values count from 1, in their order.
LookupTable table_of(const DType& type, const std::vector<Scalar>& values) {
  Table table{{Column(type)}, values.size()};
  for (const Scalar& value : values) append_value(table.columns[0], value);
  RowStore rows({{Vector(type)}}, {});
  rows.add({}, to_chunk(std::move(table)));
  rows.seal();
  return {rows, {}};
}

class StageLowering final : public RowLowering {
 public:
  StageLowering(const Stage& stage, const StageSetup& setup, Processor processor)
      : stage_(stage),
        graph_(*stage.graph),
        setup_(setup),
        processor_(processor),
        loads_late_(processor == Processor::cpu && stage.read() == nullptr) {
    program_.stage = &stage;
    std::size_t joins = 0;
    for (const NodeId id : stage.nodes) {
      if (id != stage.nodes[0]) children_[stage.node(id).inputs[0]].push_back(id);
      if (stage.node(id).as<Join>() != nullptr) join_sides_[id] = setup.context->join_sides.at(joins++).get();
    }
    for (std::size_t i = 0; i < stage.outputs.size(); ++i) output_of_[stage.outputs[i].node] = i;
  }

  Program finish() && {
    for (std::size_t input = 0; const ColumnId column : stage_.inputs) {
      loads_late_ ? void(program_.passed_inputs[column] = input) : void(columns_[column] = load(input, {}));
      ++input;
    }
    if (loads_late_) row_number_ = code().compute({Code::row_number, Kind::f32});
    lower_tree(stage_.nodes[0]);
    program_.code = std::move(code()).finish();
    return std::move(program_);
  }

  Lowered column(const Expr& column) override {
    if (const auto late = program_.passed_inputs.find(column.column); late != program_.passed_inputs.end())
      return {load_element(late->second, column.element.value_or(0), {row_number_}),
              load_validity(late->second, {row_number_})};
    const Held& held = columns_.at(column.column);
    return {element_of(code(), held.spans, column.element.value_or(0), kind_of(column.type)), held.valid};
  }

  void fault(Value is_bad, const Expr& in, Fault fault, std::vector<Value> shown) override {
    if (code().is_flag(is_bad, false)) return;
    const Expr* column = first_column(in);
    fault.context = abridged(in);
    program_.faults.push_back({current_, column != nullptr ? column->name : "", std::move(fault)});
    const ColumnId origin = stage_.node(stage_.node(current_).inputs[0]).origin;
    shown.insert(shown.begin(), {is_bad, held(origin).spans[0].value});
    code().perform({Code::check, Kind::none, std::move(shown), program_.faults.size() - 1});
  }

  std::optional<Value> is_among(const ExprPtr& expr, const Lowered& value,
                                const std::vector<Scalar>& constants) override {
    program_.tables.push_back(table_of(expr->type, constants));
    return is_nonzero(probe({expr}, {value}));
  }

 private:
  struct Held {
    Spans spans;
    Value valid;
  };

  Kind kind_of_column(ColumnId column) const { return kind_of(graph_.columns[column].type.dtype); }

  Value load_validity(std::size_t input, std::vector<Value> row) {
    const bool is_known = setup_.context != nullptr && !setup_.context->is_never_null.empty();
    if (loads_late_ && is_known && setup_.context->is_never_null.at(input)) return code().flag(true);
    return code().compute({Code::load_valid, Kind::flag, std::move(row), input});
  }

  Value load_element(std::size_t input, std::size_t element, std::vector<Value> row) {
    return code().compute({Code::load, kind_of_column(stage_.inputs[input]), std::move(row), pair(input, element)});
  }

  Held load(std::size_t input, const std::vector<Value>& row) {
    Held loaded{{}, load_validity(input, row)};
    for (std::size_t element = 0; element < graph_.columns[stage_.inputs[input]].type.row_width(); ++element)
      loaded.spans.push_back({load_element(input, element, row)});
    return loaded;
  }

  // A late load is not remembered, since it may be inside a branch. The assembler reuses it where it can.
  Held held(ColumnId column) {
    const auto late = program_.passed_inputs.find(column);
    return late != program_.passed_inputs.end() ? load(late->second, {row_number_}) : columns_.at(column);
  }

  void lower_tree(NodeId id) {
    for (;;) {
      const Node& node = stage_.node(id);
      current_ = id;
      std::visit([&](const auto& operation) { lower_step(operation); }, node.operation);
      if (node.as<Aggregate>() == nullptr) code().perform({Code::count, Kind::none, {}, id});
      if (output_of_.contains(id) && node.as<Aggregate>() == nullptr) emit(output_of_[id]);

      const std::vector<NodeId>& children = children_[id];
      if (children.empty()) return;
      // The last child may use up the rows, since nothing comes after it.
      for (std::size_t i = 0; i + 1 < children.size(); ++i) {
        code().begin_branch();
        lower_tree(children[i]);
        code().end_branch();
      }
      id = children.back();
    }
  }

  void emit(std::size_t output) {
    std::vector<Value> arguments;
    bool passes_inputs = false;
    for (const ColumnId column : stage_.outputs[output].columns) {
      passes_inputs = passes_inputs || program_.passed_inputs.contains(column);
      if (program_.passed_inputs.contains(column)) continue;
      const Held& held = columns_.at(column);
      arguments.push_back(held.valid);
      for (const Value element : elements_of(code(), held.spans, kind_of_column(column))) arguments.push_back(element);
    }
    if (passes_inputs) arguments.push_back(row_number_);
    code().perform({Code::emit, Kind::none, std::move(arguments), output});
  }

  void define(ColumnId column, Lowered value) override { columns_[column] = {{{value.value}}, value.valid}; }

  void keep(Value condition) override {
    if (!code().is_flag(condition, true)) code().perform({Code::keep, Kind::none, {condition}});
  }

  Value is_nonzero(Value word) { return code().invert(code().apply(Op::equal, {word, code().integer(0)})); }

  // Probes the table that was added last. A null key matches nothing, unless the table has a flag for it.
  Value probe(const std::vector<ExprPtr>& keys, const std::vector<Lowered>& values) {
    const KeyLayout& layout = program_.tables.back().key_layout();
    std::vector<Value> arguments;
    std::vector<Value> texts;
    Value valid = code().flag(true);
    for (const std::size_t i : layout.order) {
      const Value word = key_word(code(), values[i].value, keys[i]->type);
      const bool has_flag = std::ranges::count(layout.null_flags, i) != 0;
      arguments.push_back(has_flag ? code().select(values[i].valid, word, code().integer(0)) : word);
      if (keys[i]->type.is_variable()) texts.push_back(values[i].value);
      if (!has_flag) valid = code().both(valid, values[i].valid);
    }
    for (const std::size_t i : layout.null_flags) arguments.push_back(code().apply(Op::to_i64, {values[i].valid}));
    arguments.insert(arguments.end(), texts.begin(), texts.end());
    const Value matches = code().compute({Code::probe, Kind::i64, std::move(arguments), program_.tables.size() - 1});
    return code().select(valid, matches, code().integer(0));
  }

  void lower_step(const Read& /*read*/) {}
  template <class Other>
  void lower_step(const Other& other) {
    ensure(Other::kind.lower != nullptr, "a step is in a stage that it cannot be fused into");
    Other::kind.lower(other, *this);
  }

  void lower_step(const Aggregate& aggregate) {
    const std::size_t output = output_of_.at(current_);
    const GroupReaders here = processor_ == Processor::cpu ? GroupReaders::cpu : GroupReaders::devices;
    program_.groups[output] =
        lower_aggregate(aggregate, output, *this, setup_.exchange != nullptr ? GroupReaders::other_processes : here);
  }

  void lower_step(const Join& join) {
    const RowStore& rows = *join_sides_.at(current_);
    LookupTable::Options options = table_options(join, setup_.threads);
    options.is_for_cpu = processor_ == Processor::cpu;
    const LookupTable& table = program_.tables.emplace_back(rows, options);
    if (const std::optional<std::size_t> row = table.repeated_row(); row && join.many_to_one) {
      const std::size_t part = rows.part_of(*row);
      refuse_repeated_key(graph_, stage_.node(current_), rows.get(part), *row - rows.first_row_of(part));
    }

    std::vector<Lowered> keys;
    keys.reserve(join.left_keys.size());
    for (const ExprPtr& key : join.left_keys) keys.push_back(lower(*key));
    Value row = probe(join.left_keys, keys);
    if (join.how == JoinKind::semi || join.how == JoinKind::anti) {
      keep(join.how == JoinKind::semi ? is_nonzero(row) : code().invert(is_nonzero(row)));
    } else if (table.repeated_row()) {
      const Value first = code().apply(Op::bit_and, {row, code().integer(0xFFFFFFFF)});
      Value repeats = code().apply(Op::high_half, {row});
      if (join.how == JoinKind::left) repeats = code().apply(Op::greatest, {repeats, code().integer(1)});
      row = code().apply(Op::add, {first, code().perform({Code::expand, Kind::i64, {repeats}})});
    } else if (join.how == JoinKind::inner) {
      keep(is_nonzero(row));
    }

    const auto field = [&](Kind kind, u64 word) {
      return code().compute({Code::field, kind, {row}, pair(program_.tables.size() - 1, word)});
    };
    for (std::size_t i = 0; i < join.payload.size(); ++i) {
      const ColumnId column = join.payload[i].column;
      Held& held = columns_[column];
      if (const std::optional<std::pair<u32, u64>> validity = table.validity_of(i)) {
        const Value bit = code().integer(static_cast<i64>(validity->second));
        held.valid = is_nonzero(code().apply(Op::bit_and, {field(Kind::i64, validity->first), bit}));
      } else {
        held.valid = join.how == JoinKind::left ? is_nonzero(row) : code().flag(true);
      }
      for (u32 word = table.first_word(i); word < table.first_word(i + 1); ++word) {
        held.spans.push_back({field(kind_of_column(column), word)});
      }
    }
  }

  // Its one-hots stay the numbers of their categories.
  void append_tensor(Spans& spans, const Expr& tensor, bool nulls_as_nan) {
    const Held held = this->held(tensor.column);
    if (!nulls_as_nan || code().is_flag(held.valid, true))
      return void(spans.insert(spans.end(), held.spans.begin(), held.spans.end()));
    for (const Value element : elements_of(code(), held.spans, kind_of(tensor.type)))
      spans.push_back({code().select(held.valid, element, code().number(kind_of(tensor.type), gx_nan()))});
  }

  void lower_step(const Pack& pack) {
    Held held{{}, code().flag(true)};
    for (const Pack::Feature& part : pack.parts) {
      const Lowered value = lower(*part.value);
      if (pack.passes_nulls) {
        held.valid = code().both(held.valid, value.valid);
      } else if (!pack.nulls_as_nan) {
        fault(code().invert(value.valid), *part.value, null_in(pack), {});
      }
      if (!part.categories.empty()) {
        program_.tables.push_back(table_of(part.value->type, part.categories));
        if (program_.tables.back().repeated_row())
          throw PipelineError(stage_.node(current_).label.describe() + ": two categories of a one-hot are equal");
        held.spans.push_back(
            {probe({part.value}, {value}), pack.is_code ? 0 : static_cast<u32>(part.categories.size())});
      } else if (part.value->width != 1) {
        append_tensor(held.spans, *part.value, pack.nulls_as_nan);
      } else if (pack.nulls_as_nan) {
        held.spans.push_back(
            {code().select(value.valid, value.value, code().number(kind_of(part.value->type), gx_nan()))});
      } else {
        held.spans.push_back({value.value});
      }
    }
    columns_[pack.column] = std::move(held);
    if (pack.is_unmatched)
      code().perform({Code::count, Kind::none, {lower(*pack.is_unmatched).value}, unmatched_counter(graph_, current_)});
  }

  void lower_step(const Model& model) {
    std::vector<Spans> inputs;
    for (const ExprPtr& input : model.inputs) {
      const Lowered scalar = lower(*input);
      fault(code().invert(scalar.valid), *input, null_for_model(), {});
      inputs.push_back(input->is_whole_column() ? held(input->column).spans : Spans{{scalar.value}});
    }
    std::vector<Spans> outputs = lower_model(model, std::move(inputs), setup_.optimize, code(), program_);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      columns_[model.outputs[i].column] = {std::move(outputs[i]), code().flag(true)};
  }

  const Stage& stage_;
  const TypedGraph& graph_;
  const StageSetup& setup_;
  Processor processor_;
  bool loads_late_;
  Value row_number_ = 0;
  Program program_;
  NodeId current_ = 0;
  std::unordered_map<ColumnId, Held> columns_;
  std::unordered_map<NodeId, std::vector<NodeId>> children_;
  std::unordered_map<NodeId, const RowStore*> join_sides_;
  std::unordered_map<NodeId, std::size_t> output_of_;
};

}  // namespace

BadRow FaultSite::bad_row(u64 origin, std::span<const Scalar> shown) const {
  std::string reason;
  std::string_view rest = fault.problem;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const std::size_t gap = rest.find("{}");
    reason.append(rest.substr(0, gap)).append(describe(fault.shown_types[i], shown[i]));
    rest.remove_prefix(gap + 2);
  }
  return {step, origin, column, fmt::format("in `{}`: {}{}", fault.context, reason, rest), fault.hint};
}

Program lower_stage(const Stage& stage, const StageSetup& setup, Processor processor) {
  return StageLowering(stage, setup, processor).finish();
}

}  // namespace graphynx
