#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Protobuf's wire format, read in place. Loading libprotobuf would add 6 ms to the start of every process.
// Bytes that break the format throw PipelineError.
namespace graphynx::onnx {

class WireField {
 public:
  // Takes one field off the front of `message`.
  static WireField take(std::string_view& message);

  std::uint64_t number() const { return number_; }
  std::int64_t integer() const;
  // A string, or a nested message.
  std::string_view bytes() const;
  // With its number and its size, to copy it as it is.
  std::string_view whole() const { return whole_; }

  // A repeated field may come packed or one element at a time.
  void append_to(std::vector<std::int64_t>& values) const;
  void append_to(std::vector<float>& values) const;
  void append_to(std::vector<double>& values) const;

 private:
  enum class Encoding : std::uint8_t { varint = 0, fixed64 = 1, delimited = 2, fixed32 = 5 };

  std::string_view elements(Encoding single) const;

  std::uint64_t number_ = 0;
  Encoding encoding_ = Encoding::varint;
  std::string_view payload_;
  std::string_view whole_;
};

template <typename Visit>
void for_each_field(std::string_view message, const Visit& visit) {
  while (!message.empty()) visit(WireField::take(message));
}

// The field of that number, which is text or a nested message. An absent one reads as empty, as in protobuf.
std::string_view child(std::string_view message, std::uint64_t number);

// Each gives one field. A message is its fields, end to end.
std::string integer_field(std::uint64_t number, std::int64_t value);
std::string bytes_field(std::uint64_t number, std::string_view content);

}  // namespace graphynx::onnx
