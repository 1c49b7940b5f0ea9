#include <algorithm>

#include "backends/cpu/csv_kernels.hpp"
#include "backends/cpu/special_kernels.hpp"
#include "columns/value_text.hpp"
#include "expr/host_primitives.hpp"

// Casts from text. The CSV reader's vector kernels convert the usual spellings, and the scalar code the rest.
namespace graphynx::cpu {
namespace {

// A run of texts, copied to where the CSV kernels can reach them by offsets and may read around them.
class StagedCells {
 public:
  // A text that is too long to be a usual spelling is staged as an empty cell.
  Cells stage(std::span<const GxText> texts) {
    u32 largest = 0;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      starts_[row] = static_cast<u32>((row + 1) * cell_bytes);
      sizes_[row] = texts[row].n < cell_bytes ? texts[row].n : 0;
      largest = std::max(largest, sizes_[row]);
      std::memcpy(&bytes_[starts_[row]], texts[row].p, cell_bytes);
    }
    const std::size_t rows = round_up(texts.size(), run_step);
    std::fill(starts_ + texts.size(), starts_ + rows, cell_bytes);
    std::fill(sizes_ + texts.size(), sizes_ + rows, 0);
    return {bytes_, starts_, sizes_, rows, largest};
  }

 private:
  static constexpr u32 cell_bytes = 32;

  char bytes_[(run_rows + 2) * cell_bytes] = {};
  u32 starts_[run_rows];
  u32 sizes_[run_rows];
};

// To an integer, a bool, a date or a time. The type is a `cell_code`.
struct ExactCast {
  u32 type;

  explicit ExactCast(i64 code) : type(static_cast<u32>(code)) {}

  void parse_usual(const Cells& cells, InputArrays to, u8* doubts) const {
    if (type == GX_CELL_DATE || gx_is_timestamp_cell(type)) return parse_instants(cells, type, to, doubts);
    for (const DType::Id integer :
         {DType::i64, DType::i32, DType::i16, DType::i8, DType::u64, DType::u32, DType::u16, DType::u8}) {
      if (type == cell_code(integer)) return parse_integers(cells, range_of(integer), true, to, doubts);
    }
  }

  std::optional<u64> parse(GxText text) const {
    i64 value = 0;
    return gx_parse_exact(gx_strip_blanks(text), type, GX_DECLARED, &value) ? std::optional<u64>(value) : std::nullopt;
  }
};

// The type is a `type_code`, and the result an f64 whatever that is.
struct FloatCast {
  DType type;

  explicit FloatCast(i64 code) : type(type_of_code(code)) {}

  void parse_usual(const Cells& cells, InputArrays to, u8* doubts) const {
    if (type == DType::f64) parse_decimals(cells, '.', false, to, doubts);
  }

  std::optional<u64> parse(GxText text) const {
    const std::optional<u64> word = parse_word(type, as_view(text), TypeStrictness::declared);
    return word ? std::optional(gx_f64_bits(float_of_word(type, *word))) : std::nullopt;
  }
};

// Gives each text's value, which is 0 if the cast fails, or else whether the cast succeeds.
template <class Cast, bool gives_values>
void cast_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const Cast cast(*static_cast<const i64*>(operands.arguments[1]));
  StagedCells staged;
  for (std::size_t first = 0; first < rows; first += run_rows) {
    const std::span texts(static_cast<const GxText*>(operands.arguments[0]) + first, std::min(run_rows, rows - first));
    u64 values[run_rows] = {};
    u8 fits[run_rows] = {};
    u8 doubts[run_rows] = {};
    const bool has_text = std::ranges::any_of(texts, &GxText::n);
    if (has_text) cast.parse_usual(staged.stage(texts), {fits, values}, doubts);
    for (std::size_t row = 0; has_text && row < texts.size(); ++row) {
      // No type has an empty spelling.
      if ((doubts[row] | static_cast<u8>(fits[row] != (texts[row].n != 0 ? 1 : 0))) == 0) continue;
      const std::optional<u64> value = cast.parse(texts[row]);
      fits[row] = value.has_value() ? 1 : 0;
      values[row] = value.value_or(0);
    }
    if constexpr (gives_values) {
      std::copy_n(values, texts.size(), static_cast<u64*>(operands.result) + first);
    } else {
      std::copy_n(fits, texts.size(), static_cast<u8*>(operands.result) + first);
    }
  }
}

}  // namespace

// The type is a constant.
PrimitiveKernel cast_kernel(const Primitive& primitive) {
  switch (primitive.op) {
    case Op::cast_text: return cast_texts<ExactCast, true>;
    case Op::casts_to: return cast_texts<ExactCast, false>;
    case Op::cast_text_to_float: return cast_texts<FloatCast, true>;
    case Op::casts_to_float: return cast_texts<FloatCast, false>;
    default: return nullptr;
  }
}

}  // namespace graphynx::cpu
