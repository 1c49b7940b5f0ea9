#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "base/strings.hpp"
#include "columns/json_text.hpp"
#include "formats/document.hpp"
#include "formats/npy/header.hpp"
#include "models/ops/ops.hpp"
#include "models/ops/strided.hpp"

namespace graphynx {
namespace {

std::span<char> bytes_of(const Tensor& tensor) { return {static_cast<char*>(tensor.data()), tensor.byte_size()}; }

std::optional<DType> type_spelt(std::string_view name, std::string (*spell)(const DType&)) {
  for (u8 id = 0; id < DType::text; ++id) {
    if (spell(static_cast<DType::Id>(id)) == name) return DType(static_cast<DType::Id>(id));
  }
  return {};
}

// The size is checked first, so that a header cannot ask for more memory than the file has bytes.
Tensor read_tensor(const File& file, u64 offset, const DType& type, const Dims& dims) {
  if (offset > file.size() || count_of(dims) * type.size() > file.size() - offset)
    throw PipelineError("it ends inside its data", "check that the file is whole");
  Tensor tensor = uninitialized_tensor(type, dims);
  file.read_at(offset, bytes_of(tensor));
  if (type == DType::boolean) std::ranges::replace_if(bytes_of(tensor), std::identity(), 1);
  return tensor;
}

template <class Read>
auto reading(const std::filesystem::path& path, const Read& read) {
  try {
    return read(File::open(path));
  } catch (const PipelineError& error) {
    throw DataError(path.string() + ": " + error.message(), error.hint());
  }
}

std::string safetensors_name(const DType& type) { return type == DType::boolean ? "bool" : type.name(); }

Dims whole_numbers(const Document& list) {
  Dims numbers;
  for (const f64 number : list.numbers) {
    if (!(number >= 0 && number < 0x1p53) || number != floor(number)) throw PipelineError("its header is damaged");
    numbers.push_back(static_cast<i64>(number));
  }
  return numbers;
}

void require_numbers(const Tensor& tensor) {
  if (tensor.dtype() == DType::text) throw PipelineError("a tensor of text cannot be saved");
}

void write_all(const std::filesystem::path& path, const std::string& head, const std::vector<Tensor>& tensors) {
  File file = File::create(path, path);
  file.write(head);
  for (const Tensor& tensor : tensors) file.write({bytes_of(tensor).data(), tensor.byte_size()});
  file.close();
}

}  // namespace

Tensor load_npy(const std::filesystem::path& path) {
  return reading(path, [](const File& file) {
    const npy::Header header = npy::read_header(file);
    const std::string code = header.is_structured ? "??" : header.members.at(0).code;
    const std::optional<DType> type = type_spelt(
        code.substr(1), [](const DType& each) { return each == DType::bf16 ? "" : npy::code_of(each).substr(1); });
    if (!type) throw PipelineError("it is not a plain array of numbers", "read it as a table");
    const Dims dims(header.shape.begin(), header.shape.end());
    Tensor stored = read_tensor(file, header.data_offset, *type, dims);
    for (std::size_t at = 0; code[0] == '>' && at < stored.byte_size(); at += type->size())
      std::ranges::reverse(bytes_of(stored).subspan(at, type->size()));
    if (!header.is_column_major) return stored;
    nn::Axes order = nn::axes_from(0, dims.size());
    std::ranges::reverse(order);
    Tensor moved = uninitialized_tensor(*type, dims);
    for (std::size_t next = 0; const i64 place : Strided::dense(dims, order).places())
      copy_elements(moved, next++, stored, place, 1);
    return moved;
  });
}

Tensors load_safetensors(const std::filesystem::path& path) {
  return reading(path, [](const File& file) {
    std::string header(sizeof(u64) + 1, '\0');
    file.read_at(0, header);
    const auto size = load_unaligned<u64>(header.data());
    if (header.back() != '{' || size > file.size() - sizeof size)
      throw PipelineError("it is not a safetensors file, or it is cut short");
    header.resize(size);
    file.read_at(sizeof size, header);
    Tensors tensors;
    u64 total = 0;
    for (const Document& entry : Document::parse(header, false).members) {
      const std::string& name = entry.key;
      if (name == "__metadata__") continue;
      const std::optional<DType> type = type_spelt(to_lower(entry.at("dtype").text), safetensors_name);
      if (!type)
        throw PipelineError(
            fmt::format("the tensor {} is {}, which is not supported", quote(name), quote(entry.at("dtype").text)));
      const Dims dims = whole_numbers(entry.at("shape"));
      const Dims ends = whole_numbers(entry.at("data_offsets"));
      const u64 bytes = count_of(dims) * type->size();
      total += bytes;
      if (ends.size() != 2 || static_cast<u64>(ends[1] - ends[0]) != bytes || total > file.size())
        throw PipelineError(
            fmt::format("the data of the tensor {} does not fill {}", quote(name), shape_of(dims).to_string()),
            "check that the file is whole");
      tensors[name] = read_tensor(file, sizeof size + size + ends[0], *type, dims);
    }
    return tensors;
  });
}

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  require_numbers(tensor);
  const Tensor stored = tensor.dtype() == DType::bf16 ? tensor.to(DType::f32) : tensor;
  write_all(path, npy::array_header_bytes(stored.dtype(), stored.dims()), {stored});
}

void save_safetensors(const std::filesystem::path& path, const Tensors& tensors) {
  // The widest come first, which keeps each aligned.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& entry) { return entry.second.dtype().size(); });
  std::string header = "{";
  std::vector<Tensor> all;
  for (u64 offset = 0; const auto& [name, tensor] : ordered) {
    require_numbers(tensor);
    std::string type = safetensors_name(tensor.dtype());
    std::ranges::transform(type, type.begin(), [](char c) { return static_cast<char>(c >= 'a' ? c - 'a' + 'A' : c); });
    append_json_text(header += all.empty() ? "" : ",", name);
    header += fmt::format(R"(:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", type,
                          fmt::join(tensor.dims(), ","), offset, offset + tensor.byte_size());
    offset += all.emplace_back(tensor).byte_size();
  }
  const u64 size = round_up((header += '}').size(), sizeof(u64));
  header.resize(size, ' ');
  write_all(path, std::string(reinterpret_cast<const char*>(&size), sizeof size) + header, all);
}

}  // namespace graphynx
