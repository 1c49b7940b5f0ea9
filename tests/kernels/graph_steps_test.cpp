// Traced and raw kernels as steps of a graph.

#include <gmock/gmock.h>

#include <graphynx/graphynx.hpp>

#include "io/file.hpp"
#include "kernels/raw_sources.hpp"
#include "kernels/streams.hpp"
#include "unit/refusal.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx::test {
namespace {

class GraphSteps : public OnEachStream {
 protected:
  void SetUp() override {
    OnEachStream::SetUp();
    if (has_windows() || GetParam() == "threads") GTEST_SKIP() << "a graph has no such device";
  }

  std::string run_steps(const std::string& csv, const std::function<Flow(const Flow&)>& steps, bool optimize = true) {
    GraphBuilder builder;
    steps(builder.read(folder.write("in.csv", csv), {.rejects = folder.path() / "bad.csv"}))
        .write(folder.path() / "out.csv")
        .as("main");
    report = run(builder.build(), {.device = GetParam(), .batch_bytes = 4096, .optimize = optimize});
    return read_whole_file(folder.path() / "out.csv");
  }

  ScratchFolder folder;
  Report report;
};
INSTANTIATE_TEST_SUITE_P(, GraphSteps, testing::ValuesIn(OnEachStream::names()), OnEachStream::label);

struct Shift {
  std::int8_t by;
};
constexpr auto wrapping = map<std::uint8_t, Shift>("wrapping", [](auto x, auto p) { return x * 2 + p.by; });
constexpr auto quotient = zip<int, int, float>("quotient", [](auto a, auto b) { return a / b + 0.5F; });

TEST_P(GraphSteps, ATracedKernelFusesAndKeepsItsOwnArithmetic) {
  const auto steps = [](const Flow& rows) {
    return rows.derive("m", "n - 7")
        .apply(wrapping, "w", {"n"}, {-3})
        .apply(quotient, "q", {"m", "2"})
        .filter("w is distinct from 7");
  };
  for (const bool optimize : {true, false}) {
    EXPECT_EQ(run_steps("n,k\n0,a\n5,b\n,c\n200,d\n256,e\n", steps, optimize),
              "n,k,m,w,q\n0,a,-7,253,-2.5\n,c,,,\n200,d,193,141,96.5\n");
    EXPECT_EQ(report.steps.at(2).rows_rejected, 1U);
    ASSERT_EQ(report.stages.size(), is_webgpu() ? 2U : 1U);
    EXPECT_EQ(report.stages.back().device, GetParam());
    EXPECT_THAT(report.stages.back().steps, testing::IsSupersetOf({"main.2", "main.3", "main.4", "main.5"}));
  }
}

TEST_P(GraphSteps, OneKernelWithOtherParametersIsNotTakenForATwin) {
  static constexpr auto wide = map<std::int64_t, Shift>("wide", [](auto x, auto p) { return x + p.by; });
  const auto steps = [](const Flow& rows) {
    return rows.apply(wide, "a", {"n"}, {1}).join(rows.apply(wide, "b", {"n"}, {2}), {.key = {"n"}});
  };
  EXPECT_EQ(run_steps("n\n1\n", steps), "n,a,b\n1,2,3\n");
}

TEST_P(GraphSteps, WhatARowCannotGiveIsRefused) {
  static constexpr auto indexed = map_indexed<int>("indexed", [](auto x, auto i) { return x + i; });
  const auto attempt = [&](Flow (*steps)(const Flow&)) { return [this, steps] { run_steps("n,k\n1,a\n", steps); }; };
  EXPECT_TRUE(refused(attempt([](const Flow& rows) { return rows.apply(indexed, "y", {"n"}); }), {"main.2", "index"}));
  EXPECT_TRUE(
      refused(attempt([](const Flow& rows) { return rows.apply(quotient, "y", {"n"}); }), {"main.2", "two arguments"}));
  EXPECT_TRUE(
      refused(attempt([](const Flow& rows) { return rows.apply(quotient, "y", {"n", "k"}); }), {"main.2", "text"}));
}

TEST_P(GraphSteps, APipelineFileRunsARawKernelOnAGridOfThreeDimensions) {
  if (is_host()) GTEST_SKIP() << "a file cannot hold a C++ function";
  folder.write("turn.cu", turn_in_cuda);
  folder.write("turn.hip", turn_in_cuda);
  folder.write("turn.cl", turn_in_opencl);
  folder.write("turn.wgsl", turn_in_wgsl);
  std::string csv = "n,k\n";
  std::string wanted = "n,first,last\n";
  for (int n = 0; n < 2'001; ++n) {
    csv += std::to_string(n) + (n % 7 == 0 ? ",\n" : ",3\n");
    wanted +=
        std::to_string(n) + (n % 7 == 0 ? ",,\n" : "," + std::to_string(n + 3) + "," + std::to_string(n + 30) + "\n");
  }
  folder.write("in.csv", csv);
  const Graph graph = load_pipeline(folder.write("job.yaml", R"(
graphynx: 1
flows:
  main:
    - read: in.csv
    - kernel:
        path: [turn.cu, turn.hip, turn.cl, turn.wgsl]
        inputs: {n: i32, k: i32}
        outputs: {turned: "i32[12]"}
        workgroup_size: [8, 2]
        threads_per_row: [1, 4, 3]
        shared_bytes: 64
    - select: [n, "turned[1] as first", "turned[12] as last"]
    - write: out.csv
)"));
  report = run(graph, {.device = GetParam(), .batch_bytes = 4096});
  EXPECT_EQ(read_whole_file(folder.path() / "out.csv"), wanted);
  EXPECT_EQ(report.steps.at(1).device, GetParam());
  EXPECT_GT(report.bytes_from_device, 2'001U * 48 - 1);
}

TEST_P(GraphSteps, RawCodeThatDoesNotFitIsRefusedWithItsLine) {
  if (is_host() || is_webgpu()) GTEST_SKIP() << "this is for the languages like C";
  const auto attempt = [&](const std::string& cuda, const std::string& opencl, const std::string& entry = "") {
    return [=, this] {
      const KernelCode code{.texts = {{"turn.cu", cuda}, {"turn.hip", cuda}, {"turn.cl", opencl}}};
      const KernelOptions options{{{"n", DType::i32}}, {{"y", TensorType::column(DType::i32)}}, entry};
      run_steps("n\n1\n", [&](const Flow& rows) { return rows.kernel(code, options); });
    };
  };
  const bool is_cuda = GetParam() == "cuda:0";
  EXPECT_TRUE(refused(attempt("\n\nnonsense", "\n\nnonsense"), {"main.2", "turn.", is_cuda ? "(3)" : ":3:"}));
  EXPECT_TRUE(refused(attempt(turn_in_cuda, turn_in_opencl, "absent"), {"main.2", "absent"}));
  // HIP does not tell a kernel's parameters.
  if (GetParam() == "hip:0") return;
  EXPECT_TRUE(refused(attempt(turn_in_cuda, turn_in_opencl), {"main.2", "given 3 arguments", "number of rows"}));
}

}  // namespace
}  // namespace graphynx::test
