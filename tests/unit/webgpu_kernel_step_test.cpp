#include "unit/refusal.hpp"
#include "unit/webgpu_job.hpp"

namespace graphynx::webgpu {
namespace {

using testing::ElementsAre;

const std::string scale = R"(
@group(0) @binding(0) var<storage> x: array<f32>;
@group(0) @binding(1) var<storage> n: array<i32>;
@group(0) @binding(2) var<storage, read_write> pairs: array<vec2f>;
@group(0) @binding(3) var<uniform> rows: u32;
@compute @workgroup_size(1) fn other() {}
/* @workgroup_size(256) /* nested */ fn main */
@compute @workgroup_size(8u, 1) // @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x < rows { pairs[id.x] = vec2f(x[id.x] * f32(n[id.x]), f32(n[id.x])); }
})";
const KernelOptions scaling{{{"x", DType::f32}, {"n", DType::i32}}, {{"pair", TensorType::column(DType::f32, 2)}}};

TEST_F(WebGpu, AKernelStepCastsItsInputsAndPassesNullsOnWhateverTheLimits) {
  std::string csv = "n,x\n";
  std::string expected = "n,product,more\n";
  for (int n = 0; n < 3'000; ++n) {
    const std::string number = std::to_string(n);
    csv += number + (n % 9 == 0 ? ",\n" : ",2.0\n");
    if (n != 5)
      expected += number + (n % 9 == 0 ? ",,\n" : "," + std::to_string(2 * n) + ".0," + std::to_string(n + 1) + ".0\n");
  }
  SmallJob job(csv);
  for (const std::string pin : {"auto", "lesser:1"}) {
    for (const std::string device : {"cpu", "webgpu:0"}) {
      const auto steps = [&](const Flow& rows) {
        return rows.kernel(job.folder.write("scale.wgsl", scale), scaling)
            .on(pin)
            .filter("n <> 5")
            .select({"n", "pair[1] as product", "pair[2] + 1 as more"});
      };
      EXPECT_EQ(job.run(steps, {.device = device, .optimize = device == "cpu"}), expected);
      EXPECT_THAT(job.devices(), ElementsAre(pin == "auto" ? "webgpu:0" : pin, device, device));
    }
  }
}

TEST_F(WebGpu, APipelineFileRunsSpirvKernelsOneAfterAnother) {
  const ScratchFolder folder;
  folder.write("in.csv", "a\n3\n5\n-1\n");
  folder.write("multiply.spv", read_whole_file("examples/multiply_wgsl/multiply.spv"));
  const Report report = run(load_pipeline(folder.write("job.yaml", R"(
graphynx: 1
flows:
  main:
    - read: {path: in.csv, rejects: bad.csv}
    - derive: {b: a + 1}
    - kernel: {path: multiply.spv, inputs: {a: u32, b: u32}, outputs: {c: u32}}
    - kernel: {path: multiply.spv, inputs: {c: u32, a: u32}, outputs: {a: "u32[1]"}}
    - select: [b, c, "a[1] as a"]
    - write: out.csv
)")));
  EXPECT_EQ(read_whole_file(folder.path() / "out.csv"), "b,c,a\n4,12,36\n6,30,150\n");
  EXPECT_EQ(report.steps.at(2).rows_in, 3U);
  EXPECT_EQ(report.steps.at(2).rows_rejected, 1U);
}

TEST_F(WebGpu, AKernelStepSharesBuffersWithTheDirectApi) {
  const Buffer prices(Framework::shared(), std::vector<float>{1.5, 2.5});
  const Buffer<std::uint32_t> sold(Framework::shared(), 2);
  SmallJob job("item\n1\n0\n1\n");
  const std::filesystem::path path = job.folder.write("price.wgsl", R"(
@group(0) @binding(0) var<storage> item: array<u32>;
@group(0) @binding(1) var<storage, read_write> price: array<f32>;
@group(1) @binding(0) var<storage> prices: array<f32>;
@group(1) @binding(1) var<storage, read_write> sold: array<atomic<u32>>;
const SIZE = 32;
@compute @workgroup_size(SIZE) fn look_up(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= arrayLength(&item) { return; }
  price[id.x] = prices[item[id.x]];
  atomicAdd(&sold[item[id.x]], 1);
})");
  KernelOptions options{{{"item", DType::u32}},
                        {{"price", TensorType::column(DType::f32)}},
                        "look_up",
                        {},
                        {},
                        0,
                        std::make_shared<DescriptorSet>(DescriptorSet().read(prices).read_write(sold))};
  const auto steps = [&](const Flow& rows) { return rows.kernel(path, options); };
  EXPECT_TRUE(refused([&] { job.run(steps, {}); }, {"main.2", "give the step `workgroup_size`"}));
  options.workgroup_size = Extent{32};
  EXPECT_EQ(job.run(steps, {}), "item,price\n1,2.5\n0,1.5\n1,2.5\n");
  EXPECT_THAT(sold.read().get(), ElementsAre(1, 2));
}

TEST_F(WebGpu, AKernelStepTakesTheWideAndNarrowTypesThatTheAdapterHas) {
  const Features& has = gpu().features();
  if (!has.f16 || !has.f64 || !has.i64) GTEST_SKIP() << "this adapter lacks one of them";
  SmallJob job("h,n\n0.5,9007199254740993\n1.5,1\n-2,0\n");
  const std::filesystem::path path = job.folder.write("wide.wgsl", R"(enable f16;
@group(0) @binding(0) var<storage> h: array<f16>;
@group(0) @binding(1) var<storage> n: array<i64>;
@group(0) @binding(2) var<storage, read_write> twice: array<f16>;
@group(0) @binding(3) var<storage, read_write> half_of: array<f64>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
  twice[id.x] = h[id.x] * 2;
  half_of[id.x] = f64(n[id.x] - 2) / 2;
})");
  const KernelOptions options{{{"h", DType::f16}, {"n", DType::i64}},
                              {{"h", TensorType::column(DType::f16)}, {"n", TensorType::column(DType::f64)}}};
  EXPECT_EQ(job.run([&](const Flow& rows) { return rows.kernel(path, options); }, {}),
            "h,n\n1.0,4503599627370495.5\n3.0,-0.5\n-4.0,-1.0\n");
  EXPECT_TRUE(refused([&] { job.run([&](const Flow& rows) { return rows.kernel(path, options).on("lesser:0"); }, {}); },
                      {"main.2", "has no f16"}));
}

TEST_F(WebGpu, AKernelStepThatCannotBeRightIsRefused) {
  SmallJob job("n,x,word\n1,2,a\n");
  const auto attempt = [&](const std::string& name, const std::string& source, const KernelOptions& options,
                           const char* pin = "auto") {
    return [=, &job] {
      job.run([&](const Flow& rows) { return rows.kernel(job.folder.write(name, source), options).on(pin); }, {});
    };
  };
  const auto& outputs = scaling.outputs;
  EXPECT_TRUE(refused(attempt("k.wgsl", "\n\nfn (", scaling), {"main.2", "k.wgsl:3:"}));
  EXPECT_TRUE(refused(attempt("k.glsl", scale, scaling), {"main.2", ".wgsl .spv"}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, scaling, "cpu"), {"main.2", "no C++ function"}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, {{{"x", DType::f32}}, outputs}), {"main.2", "binding"}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, {{{"y", DType::f32}}, outputs}), {"main.2", "\"y\""}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, {{{"word", DType::f32}}, outputs}), {"main.2", "word"}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, {{{"n", DType::u8}}, outputs}), {"main.2", "u8"}));
  EXPECT_TRUE(refused(attempt("k.wgsl", scale, {scaling.inputs, {}}), {"main.2", "no outputs"}));
  EXPECT_TRUE(
      refused(attempt("k.wgsl", scale, {scaling.inputs, outputs, "main", Extent{64}}), {"main.2", "is 64", "has 8"}));
}

}  // namespace
}  // namespace graphynx::webgpu
