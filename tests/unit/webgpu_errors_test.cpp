// Each mistake here would abort the process if it reached wgpu's queue.

#include "backends/webgpu/direct/entry_points.hpp"
#include "io/file.hpp"
#include "unit/scratch_folder.hpp"
#include "unit/webgpu_fixture.hpp"

namespace graphynx::webgpu {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Numbers = std::vector<std::uint32_t>;

TEST_F(WebGpu, AShaderThatDoesNotCompileIsRefusedWithItsLine) {
  const ScratchFolder folder;
  const auto refusal_for = [&](const std::string& source) {
    return refusal_of([&] { Shader::from_file(gpu(), folder.write("bad.wgsl", source)); });
  };
  const std::string path = folder.path() / "bad.wgsl";
  EXPECT_THAT(refusal_for("fn f() {\n  let a = 1;\n  let b = a +;\n}"),
              AllOf(StartsWith(path + ":3:14: "), HasSubstr("let b = a +;")));
  EXPECT_THAT(refusal_for("\n\nfn f() -> u32 { return 1.5f; }"), StartsWith(path + ":3:"));
  EXPECT_THAT(refusal_for("fn caf\xE9() {}"), HasSubstr("not UTF-8"));
  EXPECT_THROW(Shader::from_file(gpu(), folder.path() / "absent.wgsl"), IoError);
}

TEST_F(WebGpu, SpirvThatIsCutShortOrDamagedIsRefused) {
  const std::string whole = read_whole_file("examples/multiply_wgsl/multiply.spv");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(Kernel({Shader::from_spirv(gpu(), std::as_bytes(std::span(whole).first(size)))}), DeviceError) << size;
  }
  std::size_t refused = 0;
  for (std::size_t at = 0; at < whole.size(); at += 4) {
    for (const char byte : {'\0', '\3', '\x18', '\x21'}) {
      std::string damaged = whole;
      damaged[at] = byte;
      const auto load = [&] { Shader::from_spirv(gpu(), std::as_bytes(std::span(damaged))); };
      refused += refusal_of(load) != "it succeeded" ? 1 : 0;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

TEST_F(WebGpu, ABindingThatDoesNotMatchIsRefused) {
  const Buffer<std::uint32_t> values(gpu(), 100);
  const auto refusal_for = [&](const std::string& variable, const DescriptorSet& set) {
    return refusal_of(
        [&] { kernel(gpu(), "@group(0) @binding(0) var" + variable + ";", "_ = v[0];", {set}).enqueue(1); });
  };
  const std::string writable = "<storage, read_write> v: array<u32>";
  EXPECT_EQ(refusal_for(writable, DescriptorSet().read_write(values)), "it succeeded");
  for (const DescriptorSet& wrong :
       {DescriptorSet(), DescriptorSet().read(values), DescriptorSet().at(1).read_write(values),
        DescriptorSet().sample(Sampler(gpu())), DescriptorSet().write(Image<Rgba8>(gpu(), 1, 1))})
    EXPECT_THAT(refusal_for(writable, wrong), HasSubstr("binding: 0"));
  EXPECT_THAT(refusal_for(writable, DescriptorSet().read_write(Uniform(gpu(), 1.0F))), HasSubstr("uniform"));
  EXPECT_THAT(refusal_for(writable, DescriptorSet().read_write(values.slice(1, 1))), HasSubstr("multiple of"));
  EXPECT_THAT(refusal_for(writable, DescriptorSet().read_write(Buffer<float>(Framework(), 1))),
              HasSubstr("another device"));
  EXPECT_THAT(refusal_for(writable, DescriptorSet().read_write(values).read(values)), HasSubstr("conflicting"));
  EXPECT_THAT(refusal_for(writable, DescriptorSet().read_write(values).at(0).read(values)), HasSubstr("onflicting"));
  EXPECT_THAT(refusal_for("<storage> v: array<u32, 101>", DescriptorSet().read(values)), HasSubstr("404"));

  const Kernel twice = doubling(gpu(), values);
  EXPECT_THAT(refusal_of([&] { twice.with({}); }), HasSubstr("takes 1 descriptor"));
  EXPECT_THAT(refusal_of([&] { twice.with({DescriptorSet().sample(Sampler(gpu()))}); }), HasSubstr("@group(0)"));
  EXPECT_THAT(refusal_of([&] { Kernel({Shader::from_wgsl(gpu(), ""), "absent"}); }), HasSubstr("absent"));
  EXPECT_THAT(refusal_of([&] { kernel(gpu(), "", "", std::vector<DescriptorSet>(40)); }), HasSubstr("40"));
}

TEST_F(WebGpu, WhatIsPastALimitIsRefused) {
  const Limits& limits = gpu().limits();
  EXPECT_THAT(refusal_of([&] { Buffer<float>(gpu(), limits.buffer_bytes / 4 + 1); }), HasSubstr("limit"));
  EXPECT_THAT(refusal_of([&] { Buffer<double>(gpu(), ~std::size_t{0} / 4); }), HasSubstr("limit"));
  EXPECT_THAT(refusal_of([&] { Image<Rgba8>(gpu(), limits.image_size + 1, 1); }), HasSubstr("pixels"));
  EXPECT_THAT(refusal_of([&] { Image<Rgba8>(gpu(), 2, 2, std::vector<Rgba8>(3)); }), HasSubstr("3 pixels"));
  EXPECT_THAT(refusal_of([&] { Array<float>(gpu(), {2, 3}, std::vector<float>(5)); }), HasSubstr("6 values, not 5"));
  EXPECT_THAT(refusal_of([&] { Array<float>(gpu(), {1U << 31, 1U << 31, 4}); }), HasSubstr("too large"));

  const Buffer values(gpu(), Numbers{1, 2});
  EXPECT_THAT(refusal_of([&] { values.write(Numbers{1, 2}, 1); }), HasSubstr("do not fit"));
  EXPECT_THAT(refusal_of([&] { Buffer<char>(gpu(), 8).write(std::string("ab")); }), HasSubstr("whole words"));
  EXPECT_THAT(refusal_of([&] { doubling(gpu(), values).enqueue(1, std::uint64_t{1} << 32); }), HasSubstr("workgroups"));
  if (limits.buffer_bytes > limits.binding_bytes) {
    const Buffer<std::uint32_t> large(gpu(), limits.binding_bytes / 4 + 1);
    EXPECT_THAT(refusal_of([&] { doubling(gpu(), large); }), HasSubstr("slice"));
  }
  EXPECT_EQ(values.read().get(), (Numbers{1, 2}));
}

TEST_F(WebGpu, ALostDeviceRefusesEverything) {
  for (const int way : {0, 1, 2}) {
    const Framework owner;
    const Framework used = way == 2 ? Framework(owner.device(), owner.queue()) : owner;
    const Buffer values(used, Numbers{1, 2});
    const Kernel twice = doubling(used, values);
    twice.enqueue(2);
    Reading under_way = values.read();
    if (way == 0) {
      owner.destroy();
    } else {
      detail::wgpu().DeviceDestroy(owner.device());
    }
    const auto is_lost = HasSubstr("the device is lost");
    EXPECT_THAT(refusal_of([&] { twice.enqueue(2); }), is_lost);
    EXPECT_THAT(refusal_of([&] { std::move(under_way).future().get(); }), is_lost);
    EXPECT_THAT(refusal_of([&] { values.read().get(); }), is_lost);
    EXPECT_THAT(refusal_of([&] { values.write(Numbers{3}); }), is_lost);
    EXPECT_THAT(refusal_of([&] { Image<Rgba8>(used, 1, 1); }), is_lost);
    EXPECT_THAT(refusal_of([&] { Shader::from_wgsl(used, ""); }), is_lost);
    EXPECT_THAT(refusal_of([&] { used.finish(); }), is_lost);
    EXPECT_TRUE(used.is_lost());
  }
  EXPECT_FALSE(gpu().is_lost());
}

}  // namespace
}  // namespace graphynx::webgpu
