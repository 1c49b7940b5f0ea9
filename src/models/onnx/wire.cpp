#include "models/onnx/wire.hpp"

#include <bit>
#include <cstring>
#include <graphynx/error.hpp>

namespace graphynx::onnx {
namespace {

static_assert(std::endian::native == std::endian::little, "fixed-width numbers are copied as they lie");

void require(bool well_formed) {
  if (well_formed) return;
  throw PipelineError("this is not an ONNX model, or it is damaged",
                      "check that the file is whole, and was saved in ONNX's binary format");
}

std::string_view take_bytes(std::string_view& rest, std::uint64_t count) {
  require(count <= rest.size());
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

std::uint64_t take_varint(std::string_view& rest) {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 64);
    const std::uint64_t byte = static_cast<unsigned char>(take_bytes(rest, 1).front());
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

template <typename Number>
void append_fixed(std::string_view bytes, std::vector<Number>& values) {
  while (!bytes.empty()) {
    const std::string_view element = take_bytes(bytes, sizeof(Number));
    std::memcpy(&values.emplace_back(), element.data(), element.size());
  }
}

}  // namespace

WireField WireField::take(std::string_view& message) {
  const std::string_view before = message;
  const std::uint64_t tag = take_varint(message);
  WireField field;
  field.number_ = tag >> 3;
  field.encoding_ = static_cast<Encoding>(tag & 7);
  require(field.number_ != 0);
  switch (field.encoding_) {
    case Encoding::varint: {
      std::string_view rest = message;
      take_varint(rest);
      field.payload_ = take_bytes(message, message.size() - rest.size());
      break;
    }
    case Encoding::fixed64: field.payload_ = take_bytes(message, 8); break;
    case Encoding::fixed32: field.payload_ = take_bytes(message, 4); break;
    case Encoding::delimited: field.payload_ = take_bytes(message, take_varint(message)); break;
    default: require(false);
  }
  field.whole_ = before.substr(0, before.size() - message.size());
  return field;
}

std::int64_t WireField::integer() const {
  require(encoding_ == Encoding::varint);
  std::string_view rest = payload_;
  return static_cast<std::int64_t>(take_varint(rest));
}

std::string_view WireField::bytes() const { return elements(Encoding::delimited); }

void WireField::append_to(std::vector<std::int64_t>& values) const {
  std::string_view rest = elements(Encoding::varint);
  while (!rest.empty()) values.push_back(static_cast<std::int64_t>(take_varint(rest)));
}

void WireField::append_to(std::vector<float>& values) const { append_fixed(elements(Encoding::fixed32), values); }

void WireField::append_to(std::vector<double>& values) const { append_fixed(elements(Encoding::fixed64), values); }

std::string_view WireField::elements(Encoding single) const {
  require(encoding_ == single || encoding_ == Encoding::delimited);
  return payload_;
}

std::string_view child(std::string_view message, std::uint64_t number) {
  std::string_view found;
  for_each_field(message, [&](const WireField& field) {
    if (field.number() == number) found = field.bytes();
  });
  return found;
}

std::string integer_field(std::uint64_t number, std::int64_t value) { return varint(number << 3) + varint(value); }

std::string bytes_field(std::uint64_t number, std::string_view content) {
  return (varint(number << 3 | 2) + varint(content.size())).append(content);
}

}  // namespace graphynx::onnx
