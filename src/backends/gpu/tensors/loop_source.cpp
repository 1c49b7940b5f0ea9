#include "backends/gpu/tensors/loop_source.hpp"

#include <fmt/format.h>

#include <bit>

#include "backends/gpu/embedded.hpp"
#include "backends/gpu/tensors/loop_writer.hpp"
#include "base/strings.hpp"

namespace graphynx::gpu {
namespace {

// Only CUDA stores them.
constexpr std::string_view narrow_floats = R"(
GX_FN f32 gx_from_f16(u16 a) { f32 wide; asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(a)); return wide; }
GX_FN u16 gx_to_f16(f32 a) { u16 half; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(a)); return half; }
GX_FN f32 gx_from_bf16(u16 a) { return gx_bits_f32((u32)a << 16); }
GX_FN u16 gx_to_bf16(f32 a) { return a != a ? 0x7FC0 : (gx_f32_bits(a) + 0x7FFF + (gx_f32_bits(a) >> 16 & 1)) >> 16; }
)";

std::string_view type_of(Kind kind) {
  constexpr std::string_view types[] = {"u32", "bool", "i64", "f32", "f64"};
  return types[static_cast<int>(kind)];
}

class Writer final : public LoopWriter {
 public:
  using LoopWriter::LoopWriter;

  LoopSource finish() && {
    const std::string statements = body();
    bool has_narrow = false;
    const auto pointer = [&](const Access& access, std::string_view name) {
      const DType& storage = plan_.buffers[access.buffer].storage;
      has_narrow = has_narrow || storage.size() == 2;
      return fmt::format("GX_GLOBAL {}* GX_RESTRICT {}, ", storage.size() == 2 ? "u16" : storage.name(), name);
    };
    std::string parameters = pointer(loop_.out, "out");
    for (std::size_t i = 0; i < loop_.operands.size(); ++i)
      parameters += "const " + pointer(loop_.operands[i].from, fmt::format("in{}", i));
    std::string text = fmt::format("{}{}", embedded_source("arithmetic.h"), has_narrow ? narrow_floats : "");
    for (const auto& [primitive, function] : functions_) text += function;
    text += fmt::format("typedef struct {{ u32 w[{}]; }} GxWords;\nGX_KERNEL loop({}const GxWords p) {{\n",
                        words().size(), parameters);
    if (loop_.reduction)
      text += fmt::format("GX_SHARED {} partial[GX_GROUP_SIZE];\n", type_of(loop_.code[loop_.result()].kind));
    text += "const u32 group = gx_group();\nconst u32 me = gx_local_thread();\n" + statements + "}\n";
    return {std::move(text), words(), groups()};
  }

 private:
  std::string word(std::size_t index) const override { return fmt::format("p.w[{}]", index); }
  std::string declare(Kind kind, std::string_view name, std::string_view value) const override {
    return fmt::format("{} {} = {};\n", type_of(kind), name, value);
  }
  std::string choose(std::string_view condition, std::string_view yes, std::string_view no) const override {
    return fmt::format("({} ? {} : {})", condition, yes, no);
  }
  // By a multiplication, which is exact below 2^31.
  std::string quotient(std::string_view of, u32 by) override {
    const int shift = 31 + std::bit_width(by - 1);
    const std::string factor = parameter(static_cast<i64>(((u64{1} << shift) + by - 1) / by));
    return fmt::format("(u32)((u64){} * {} >> {})", of, factor, parameter(shift));
  }
  std::string from_words(Kind kind, u64 value) override {
    const std::string low = parameter(static_cast<u32>(value));
    if (kind == Kind::flag) return low + " != 0";
    if (kind == Kind::f32) return "gx_bits_f32(" + low + ")";
    return fmt::format("{}((u64){} << 32 | {})", kind == Kind::f64 ? "gx_bits_f64" : "(i64)", parameter(high_of(value)),
                       low);
  }
  std::string as_index(std::string_view integer) const override { return fmt::format("(u32){}", integer); }
  std::string call(u32 index, const std::vector<std::string>& arguments) override {
    const Primitive& primitive = primitives()[index];
    std::vector<std::string> parameters;
    for (char name = 'a'; const Kind kind : std::span(primitive.arguments).first(arguments.size()))
      parameters.push_back(fmt::format("{} {}", type_of(kind), name++));
    functions_[index] = fmt::format("GX_FN {} op{}({}) {{ return {}; }}\n", type_of(primitive.result), index,
                                    join(parameters, ", "), primitive.spelling);
    return fmt::format("op{}({})", index, join(arguments, ", "));
  }
  std::string read(const DType& storage, Kind /*kind*/, std::string_view element) const override {
    return storage.size() == 2 ? fmt::format("gx_from_{}({})", storage.name(), element) : std::string(element);
  }
  std::string as_stored(const DType& storage, Kind /*kind*/, std::string_view value) const override {
    return storage.size() == 2 ? fmt::format("gx_to_{}({})", storage.name(), value)
                               : fmt::format("({}){}", storage.name(), value);
  }

  std::map<u32, std::string> functions_;
};

}  // namespace

LoopSource loop_source(const Loop& loop, const TensorPlan& plan) { return Writer(loop, plan).finish(); }

}  // namespace graphynx::gpu
