#include "backends/gpu/generator.hpp"

#include <fmt/format.h>

#include <set>

#include "backends/gpu/sources.hpp"
#include "backends/gpu/value_writer.hpp"

namespace graphynx::gpu {
namespace {

// A part that takes repeats runs on a window of them: `first` is where that starts, among those of `in_rows` rows.
constexpr std::string_view kernel_head = R"(
GX_KERNEL part{}(GX_GLOBAL u8* work, GX_GLOBAL const u8* GX_RESTRICT tables, u64 in_at, u64 in_stride, u64 in_rows,
    u64 first, u64 rows, u64 out_at, u64 stride, u64 counters_at, u64 faults_at, u64 heap_at, u64 heap_size) {{
if (gx_thread() >= rows) return;
GX_GLOBAL const u64* P = GX_CONST_WORDS(tables, 0);
GX_GLOBAL const u64* in = GX_WORDS(work, in_at);
GX_GLOBAL u64* out = GX_WORDS(work, out_at) + gx_thread();
GX_GLOBAL u64* counters = GX_WORDS(work, counters_at);
GxContext context = {{work, tables, counters, heap_at, heap_size}};
GxContext* cx = &context;
)";

u64 size_on_host(Kind kind) {
  if (kind == Kind::text) return GX_SLAB_TEXT;
  return kind == Kind::flag ? 1 : (kind == Kind::f32 ? 4 : 8);
}

class Generator {
 public:
  Generator(const Program& program, StageData& data)
      : code_(program.code), data_(data), values_(program, data), ends_(branch_ends(code_)) {}

  Generated run() && {
    std::string kernels =
        write_part("in += gx_thread();\n", "if (in[GX_SLAB_COUNT] == 0) break;\n", 0, static_cast<Value>(code_.size()));
    // The list grows as parts are written.
    for (std::size_t done = 0; done < expands_.size();) kernels += write_repeats(expands_[done++]);
    const std::string primitives = values_.primitive_functions();
    return {row_functions() + rare_functions(primitives + kernels) + primitives + kernels, std::move(parts_)};
  }

 private:
  // The values from before an expand that the rest of its branch reads.
  std::vector<Value> carried_over(Value expand) const {
    std::set<Value> read;
    for (Value at = expand + 1; at < ends_[expand]; ++at) {
      for (const Value argument : code_[at].arguments) {
        const bool is_fixed = code_[argument].code == Code::constant || code_[argument].code == Code::weights;
        if (argument < expand && !is_fixed) read.insert(argument);
      }
    }
    return {read.begin(), read.end()};
  }

  std::string write_repeats(Value expand) {
    std::string start = fmt::format(
        "const u64 row = gx_repeated_row(in, in_stride, in_rows, first + gx_thread());\n"
        "const i64 v{} = (i64)(first + gx_thread() - gx_before(in, in_stride, row, 0));\nin += row;\n",
        expand);
    for (std::size_t column = GX_SLAB_VALUES; const Value value : carried_over(expand)) {
      start += values_.load(value, column);
      column += code_[value].width;
    }
    return write_part(start, "", expand + 1, ends_[expand]);
  }

  // A branch is a `do { } while (0)`, which a row leaves by `break`.
  std::string write_part(const std::string& start, std::string body, Value from, Value to) {
    part_ = {};
    counter_.reset();
    std::size_t branches = 1;
    for (Value at = from; at < to; ++at) {
      body += write(at);
      branches += code_[at].code == Code::begin_branch ? 1 : 0;
      if (code_[at].code == Code::expand) at = ends_[at] - 1;
    }
    part_.most_faults_per_row *= branches;
    std::string kernel = fmt::format(kernel_head, parts_.size()) + values_.take_arrays() + start;
    for (const Exit& exit : part_.exits) kernel += fmt::format("out[{} * stride] = 0;\n", exit.first_column);
    parts_.push_back(std::move(part_));
    return kernel + "do {\n" + body + "} while (0);\n}\n";
  }

  std::string write(Value at) {
    const Instruction& instruction = code_[at];
    const std::vector<Value>& arguments = instruction.arguments;
    switch (instruction.code) {
      case Code::keep: return rows_change(fmt::format("if (!{}) break;\n", values_.use(arguments[0])));
      case Code::check: return rows_change(check(instruction));
      case Code::begin_branch: return "do {\n";
      case Code::end_branch: return rows_change("} while (0);\n");
      case Code::count:
        if (arguments.empty()) return count(static_cast<NodeId>(instruction.detail));
        counter_.reset();
        return rows_change(
            fmt::format("if ({}) {}", values_.use(arguments[0]), count(static_cast<NodeId>(instruction.detail))));
      case Code::emit:
      case Code::aggregate: return leave(instruction.code, instruction.detail, "1", arguments);
      case Code::expand:
        expands_.push_back(at);
        return leave(Code::expand, expands_.size(), values_.as_word(arguments[0]), carried_over(at));
      default: return values_.define(at);
    }
  }

  std::string rows_change(std::string statement) {
    counter_.reset();
    return statement;
  }

  // Steps between which no row can leave share a counter.
  std::string count(NodeId step) {
    const bool is_new = !counter_;
    if (is_new) counter_ = part_.counters++;
    part_.step_counters.emplace_back(step, *counter_);
    return is_new ? fmt::format("gx_atomic_add32((GX_GLOBAL u32*)(counters + {}), 1);\n", *counter_) : "";
  }

  std::string check(const Instruction& instruction) {
    const std::vector<Value>& arguments = instruction.arguments;
    const auto word = [&](std::size_t index) {
      return index < arguments.size() ? values_.as_word(arguments[index]) : "0";
    };
    part_.most_faults_per_row = 1;
    return fmt::format("if ({}) {{ gx_report_fault(counters, GX_WORDS(work, faults_at), {}, {}, {}, {}); break; }}\n",
                       values_.use(arguments[0]), instruction.detail, word(1), word(2), word(3));
  }

  std::string leave(Code code, std::size_t target, std::string_view count, const std::vector<Value>& values) {
    Exit exit{code, target, part_.slab_columns, {}};
    std::string source = fmt::format("out[{} * stride] = {};\n", exit.first_column, count);
    for (const Value value : values) {
      for (u32 element = 0; element < code_[value].width; ++element) {
        source += fmt::format("out[{} * stride] = {};\n", exit.first_column + GX_SLAB_VALUES + exit.sizes.size(),
                              values_.as_word(value, std::to_string(element)));
        exit.sizes.push_back(size_on_host(code_[value].kind));
      }
    }
    std::vector<u64> description{exit.sizes.size()};
    description.insert(description.end(), exit.sizes.begin(), exit.sizes.end());
    exit.description = data_.add(description);
    exit.counter = part_.counters;
    part_.counters += 2;
    part_.slab_columns += GX_SLAB_VALUES + exit.sizes.size();
    part_.exits.push_back(std::move(exit));
    return source;
  }

  const std::vector<Instruction>& code_;
  StageData& data_;
  ValueWriter values_;
  std::vector<Value> ends_;
  // Part `i + 1` takes the repeats of expand `i`.
  std::vector<Value> expands_;
  std::vector<StageKernel> parts_;
  StageKernel part_;
  std::optional<std::size_t> counter_;
};

}  // namespace

Generated generate(const Program& program, StageData& data) { return Generator(program, data).run(); }

}  // namespace graphynx::gpu
