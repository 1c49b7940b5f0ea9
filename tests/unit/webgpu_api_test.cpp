#include <numeric>
#include <thread>

#include "backends/webgpu/direct/entry_points.hpp"
#include "unit/webgpu_fixture.hpp"

namespace graphynx::webgpu {
namespace {

using testing::Each;
using testing::ElementsAre;
using Numbers = std::vector<std::uint32_t>;

// A coroutine that nobody awaits. It starts only after its call has returned, for the reason in docs/webgpu.md.
struct Detached {
  std::coroutine_handle<> start;

  struct promise_type {
    Detached get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

TEST_F(WebGpu, AFrameworkDescribesItsAdapter) {
  ASSERT_FALSE(adapters().empty());
  EXPECT_EQ(gpu().info().name, adapters()[0].name);
  EXPECT_EQ(Framework(Power::high).info().name, adapters()[0].name);
  EXPECT_EQ(Framework(Power::low).info().is_gpu, adapters()[0].is_gpu);
  EXPECT_GE(gpu().limits().binding_bytes, 128U << 20);
  EXPECT_GE(gpu().limits().workgroups, 65535U);
  EXPECT_EQ(Framework::shared().device(), gpu().device());
  EXPECT_NE(Framework().device(), gpu().device());
}

TEST_F(WebGpu, BuffersOfAnyLengthKeepTheirValues) {
  EXPECT_THAT(Buffer<float>(gpu(), 3).read().get(), ElementsAre(0, 0, 0));
  for (std::size_t size = 0; size < 10; ++size) {
    std::vector<std::uint8_t> bytes(size);
    std::iota(bytes.begin(), bytes.end(), 1);
    const Buffer buffer(gpu(), bytes);
    for (std::size_t first = 0; first <= size; ++first)
      EXPECT_EQ(buffer.slice(first, size - first).read().get(), std::vector(bytes.begin() + first, bytes.end()));
  }
  const Buffer numbers(gpu(), Numbers{1, 2, 3, 4});
  numbers.write(Numbers{8, 9}, 1);
  EXPECT_THAT(numbers.read().get(), ElementsAre(1, 8, 9, 4));
}

TEST_F(WebGpu, AReadSeesEarlierWorkAndNoLater) {
  const Buffer values(gpu(), Numbers{1, 2});
  const Kernel twice = doubling(gpu(), values);
  twice.enqueue(2);
  Reading first = values.read();
  twice.enqueue(1);
  std::future second = values.read().future();
  values.write(Numbers{7, 7});
  twice.enqueue(0);
  EXPECT_THAT(values.read().get(), ElementsAre(7, 7));
  EXPECT_THAT(second.get(), ElementsAre(4, 4));
  EXPECT_THAT(std::move(first).get(), ElementsAre(2, 4));
}

TEST_F(WebGpu, ACoroutineAwaitsReadsAndMayBlockBetweenThem) {
  std::promise<Numbers> result;
  const auto work = [](Framework on, std::promise<Numbers> out) -> Detached {
    const Buffer values(on, Numbers{1});
    const Kernel slow = kernel(on, "@group(0) @binding(0) var<storage, read_write> v: array<u32>;",
                               "if i == 0 { v[0] += 1; }", {DescriptorSet().read_write(values)});
    Numbers seen;
    for (int round = 0; round < 3; ++round) {
      slow.enqueue(1000, 1, 1);
      seen.push_back((co_await values.read())[0]);
      seen.push_back(values.read().future().get()[0]);
    }
    out.set_value(seen);
  };
  std::future<Numbers> seen = result.get_future();
  work(gpu(), std::move(result)).start();
  EXPECT_THAT(seen.get(), ElementsAre(2, 2, 3, 3, 4, 4));
}

TEST_F(WebGpu, AReadOutlivesItsBufferAndItsFramework) {
  std::future kept = Buffer(Framework(), Numbers{5}).read().future();
  static_cast<void>(Buffer(Framework(), Numbers{6}).read());
  EXPECT_THAT(kept.get(), ElementsAre(5));
}

TEST_F(WebGpu, ThreadsShareAFrameworkAndEachGetsItsOwnErrors) {
  const Kernel shared = doubling(gpu(), Buffer<std::uint32_t>(gpu(), 1));
  std::vector<std::jthread> threads;
  for (std::uint32_t thread = 1; thread <= 4; ++thread) {
    threads.emplace_back([&, thread] {
      const Buffer values(gpu(), Numbers(50, thread));
      const Kernel own = shared.with({DescriptorSet().read_write(values)});
      for (std::uint32_t round = 1; round <= 20; ++round) {
        own.enqueue(values.size());
        const std::string name = "unknown" + std::to_string(thread);
        EXPECT_THAT(refusal_of([&] { kernel(gpu(), "", name + "();", {}); }), testing::HasSubstr(name));
        EXPECT_THAT(round % 2 == 0 ? values.read().get() : values.read().future().get(), Each(thread << round));
      }
    });
  }
}

TEST_F(WebGpu, UniformsArraysAndSlicesBindInSeveralSets) {
  struct Line {
    float slope;
    float offset;
  };
  const Uniform line(gpu(), Line{2, 1});
  const Array<float> matrix(gpu(), {2, 3}, std::vector<float>{1, 2, 3, 4, 5, 6});
  const std::size_t start = gpu().limits().binding_alignment / sizeof(float);
  const Buffer<float> all(gpu(), start + 13);
  const Kernel transpose = kernel(gpu(), R"(
      @group(0) @binding(0) var<storage> m: array<f32>;
      @group(0) @binding(1) var<storage> dims: array<u32>;
      @group(1) @binding(4) var<uniform> line: vec2f;
      @group(1) @binding(5) var<storage, read_write> out: array<f32>;)",
                                  "out[id.y * dims[0] + i] += line.x * m[i * dims[1] + id.y] + line.y;",
                                  {DescriptorSet().read(matrix).read(matrix.dims()),
                                   DescriptorSet().at(4).read(line).read_write(all.slice(start, 6))});
  transpose.enqueue(matrix.shape()[0], matrix.shape()[1]);
  line.write({0, 100});
  transpose.enqueue(1, 1);
  EXPECT_THAT(all.slice(start - 1, 8).read().get(), ElementsAre(0, 103, 9, 5, 11, 7, 13, 0));
}

template <class Pixel>
void expect_image_is_copied(const Framework& gpu, const std::string& format, const std::string& type, Pixel pixel) {
  std::vector<Pixel> pixels(3 * 2, Pixel{});
  pixels[1] = pixels[5] = pixel;
  const Image<Pixel> from(gpu, 3, 2, pixels);
  const Image<Pixel> to(gpu, 3, 2);
  const std::string source = "@group(0) @binding(0) var a: texture_2d<" + type + ">;" +
                             "@group(0) @binding(1) var b: texture_storage_2d<" + format + ", write>;" +
                             "@compute @workgroup_size(3, 2) fn copy(@builtin(global_invocation_id) id: vec3u) {" +
                             "textureStore(b, id.xy, textureLoad(a, id.xy, 0)); }";
  Kernel({Shader::from_wgsl(gpu, source), "copy", {DescriptorSet().read(from).write(to)}}).enqueue(1);
  EXPECT_TRUE(to.read().get() == pixels) << format;
}

TEST_F(WebGpu, ImagesOfEachFormatAreReadAndWritten) {
  expect_image_is_copied(gpu(), "rgba8unorm", "f32", Rgba8{1, 2, 128, 255});
  expect_image_is_copied(gpu(), "rgba8snorm", "f32", Rgba8Signed{-127, 2, 3, 127});
  expect_image_is_copied(gpu(), "rgba8uint", "u32", Rgba8Uint{1, 2, 128, 255});
  expect_image_is_copied(gpu(), "rgba8sint", "i32", Rgba8Sint{-128, 2, 3, 127});
  expect_image_is_copied(gpu(), "rgba16float", "f32", Rgba16Float{0x3C00, 0xC000, 0x3555, 0});
  expect_image_is_copied(gpu(), "rgba32float", "f32", Rgba32Float{0.1F, -2, 1e30F, 4});
  expect_image_is_copied(gpu(), "r32float", "f32", R32Float{0.1F});
}

TEST_F(WebGpu, SamplersInterpolateAndWrapAsAsked) {
  const Image<Rgba8> ramp(gpu(), 2, 1, std::vector<Rgba8>{{0, 0, 0, 0}, {200, 0, 0, 0}});
  const auto samples = [&](const Sampler& sampler) {
    const Buffer<std::uint32_t> out(gpu(), 3);
    kernel(gpu(), R"(
        @group(0) @binding(0) var image: texture_2d<f32>;
        @group(0) @binding(1) var how: sampler;
        @group(0) @binding(2) var<storage, read_write> out: array<u32>;)",
           "let x = array(0.375, 1.25, 1.75)[i]; out[i] = u32(round(255 * textureSampleLevel(image, how, vec2f(x, "
           "0.5), 0).r));",
           {DescriptorSet().read(ramp).sample(sampler).read_write(out)})
        .enqueue(3);
    return out.read().get();
  };
  EXPECT_THAT(samples(Sampler(gpu())), ElementsAre(50, 200, 200));
  EXPECT_THAT(samples(Sampler(gpu(), Sampling::nearest, Edge::repeat)), ElementsAre(0, 0, 200));
  EXPECT_THAT(samples(Sampler(gpu(), Sampling::nearest, Edge::mirror)), ElementsAre(0, 200, 0));
}

TEST_F(WebGpu, WorksOnTheApplicationsDeviceAndBesideItsCalls) {
  const Framework owner;
  const Framework guest(owner.device(), owner.queue());
  EXPECT_EQ(guest.limits().binding_bytes, owner.limits().binding_bytes);
  EXPECT_EQ(guest.features().f64, owner.features().f64);
  const Buffer<std::uint32_t> values(owner, 2);
  const std::uint32_t raw[] = {20, 21};
  detail::wgpu().QueueWriteBuffer(guest.queue(), values.raw(), 0, raw, sizeof raw);
  doubling(guest, values).enqueue(2);
  guest.finish();
  EXPECT_THAT(values.read().get(), ElementsAre(40, 42));
  EXPECT_FALSE(guest.is_lost());
}

}  // namespace
}  // namespace graphynx::webgpu
