#include "backends/webgpu/array_queue.hpp"

#include <cstring>

#include "backends/gpu/arrays/array_queue.hpp"
#include "backends/webgpu/array_source.hpp"
#include "base/errors.hpp"
#include "expr/tape.hpp"

namespace graphynx::webgpu {
namespace {

using gpu::Call;
using gpu::Region;
using graphynx::detail::Pattern;

// The shaders see the arrays as vectors of this size.
constexpr u64 pack_bytes = 16;

struct Allocation final : graphynx::detail::Allocation {
  explicit Allocation(Buffer<std::byte> made) : buffer(std::move(made)) {}

  Buffer<std::byte> buffer;
};

const Buffer<std::byte>& buffer_of(const Region& region) {
  return static_cast<const Allocation&>(*region.memory).buffer;
}

// A read ends after all earlier work.
class Mark final : public graphynx::detail::Mark {
 public:
  explicit Mark(const Buffer<std::byte>& any) : read_(any.slice(0, 4).read().future()) {}

  bool is_done() const override { return read_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  void wait() const override { read_.get(); }

 private:
  std::shared_future<std::vector<std::byte>> read_;
};

class Queue final : public gpu::ArrayQueue {
 public:
  // A binding starts at a multiple of the alignment, which may be before the first element.
  Queue(GraphDevice& on, std::string device_name)
      : ArrayQueue(std::move(device_name), &on,
                   {std::min<u64>(on.limits.binding_bytes, 1U << 31) - 2 * on.limits.binding_alignment,
                    gpu::largest_window, false}),
        on_(on),
        arguments_(on.framework, sizeof(gpu::PassArguments)),
        totals_(on.framework, gpu::totals_bytes) {}

  Region allocate(std::size_t bytes, bool /*is_zeroed*/) override {
    const auto made = std::make_shared<Allocation>(Buffer<std::byte>(on_.framework, round_up(bytes + 1, pack_bytes)));
    made->device = device;
    return {made, 0, bytes};
  }

  // WebGPU writes whole words.
  void upload(const Region& to, const void* from) override {
    const std::span bytes(static_cast<const std::byte*>(from), to.bytes);
    const std::size_t whole = to.bytes / 4 * 4;
    if (to.offset % 4 == 0 && whole == to.bytes) return buffer_of(to).write(bytes, to.offset);
    const Region staged = allocate(to.bytes, false);
    std::byte last[4]{};
    std::memcpy(last, bytes.data() + whole, to.bytes - whole);
    buffer_of(staged).write(bytes.first(whole));
    buffer_of(staged).write(last, whole);
    copy(to, staged);
  }

  void download(void* to, const Region& from) override {
    std::memcpy(to, buffer_of(from).slice(from.offset, from.bytes).read().get().data(), from.bytes);
  }
  void finish() override { on_.framework.finish(); }

  // By a kernel, since WebGPU copies neither single bytes nor within a buffer. It never looks into a float's bits.
  void copy(const Region& to, const Region& from) override {
    const DType::Id type = (to.offset | from.offset | to.bytes) % 4 == 0 ? DType::f32 : DType::u8;
    const Tape unchanged{{{TapeOp::input, type}}, {}};
    launch({"copy", Pattern::map, type, type, type, &unchanged, 0, {}}, from, from, to);
  }

  std::shared_ptr<graphynx::detail::Mark> mark() override { return std::make_shared<Mark>(arguments_); }
  void wait_for(const graphynx::detail::Mark& /*mark*/) override {}
  void* native_handle() const override { return on_.framework.queue(); }

  graphynx::detail::RawLaunch load(const std::string& /*code*/, const std::string& /*file_name*/,
                                   const std::string& /*entry*/) override {
    broken_invariant("raw WGSL belongs to the direct API");
  }

 private:
  // Binds `count` elements, and makes `first` count from the start of the binding.
  Buffer<std::byte> window_of(const Region& region, u64& first, u64 count, u64 size) const {
    const u64 start = first * size / on_.limits.binding_alignment * on_.limits.binding_alignment;
    first -= start / size;
    return buffer_of(region).slice(start, round_up((first + std::max<u64>(count, 1)) * size, pack_bytes));
  }

  DescriptorSet set_of(const Bytes& a, const Bytes& b, const Bytes& out) const {
    const std::size_t totals = std::min(totals_.size(), on_.limits.binding_bytes);
    return DescriptorSet()
        .read(arguments_)
        .at(3)
        .read_write(a)
        .read_write(b)
        .read_write(out)
        .read_write(totals_.slice(0, totals))
        .read_write(out);
  }

  Dispatch compile(const Call& call) override {
    if (call.tape == nullptr)
      throw DeviceError("it runs generic bodies only", "write `auto` for the type of each value");
    const Kernel kernel = on_.compile(array_source(call, on_.features), [&] {
      const Buffer<std::byte> example(on_.framework, pack_bytes);
      return std::vector{set_of(example, example, example)};
    });
    return [this, kernel, pattern = call.pattern, a_size = DType(call.a).size(), b_size = DType(call.b).size(),
            out_size = DType(call.out).size()](const Arrays& arrays, const gpu::PassArguments& given, std::size_t words,
                                               u32 groups) {
      gpu::PassArguments arguments = given;
      gpu::GxPass& pass = arguments.pass;
      const u64 outputs = pattern == Pattern::scatter ? pass.bound : (pattern == Pattern::reduce ? 1 : pass.count);
      const DescriptorSet set =
          set_of(window_of(arrays.a, pass.a, pattern == Pattern::gather ? pass.bound : pass.count, a_size),
                 window_of(arrays.b, pass.b, pass.count, b_size), window_of(arrays.out, pass.out, outputs, out_size));
      arguments_.write(std::as_bytes(std::span(&arguments, 1)).first(sizeof pass + words * sizeof(u64)));
      kernel.with({set}).enqueue(std::min(groups, groups_in_a_row), (groups + groups_in_a_row - 1) / groups_in_a_row);
    };
  }

  GraphDevice& on_;
  Buffer<std::byte> arguments_;
  Buffer<std::byte> totals_;
};

}  // namespace

std::shared_ptr<graphynx::detail::DeviceQueue> make_array_queue(GraphDevice& device, std::string name) {
  return std::make_shared<Queue>(device, std::move(name));
}

}  // namespace graphynx::webgpu
