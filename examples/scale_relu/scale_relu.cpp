// Kernels that are written once: on the CPU, on the best device there is, on data that stays there, and in a graph.

#include <graphynx/graphynx.hpp>
#include <graphynx/kernel.hpp>
#include <iostream>

#include "collatz.hpp"

struct Params {
  float scale;
};
constexpr auto scale_relu =
    gx::map<float, Params>("scale_relu", [](auto x, auto p) { return gx::max(x * p.scale, 0.0F); });

void show(const std::string& what, const auto& values) {
  std::cout << what << ":";
  for (const auto value : values) std::cout << " " << value;
  std::cout << "\n";
}

void on_the_cpu() {
  std::vector<float> data{-1, 2, -3, 4};
  gx::Kernel<scale_relu, gx::Cpu> kernel;  // or gx::Cuda, gx::Hip, gx::OpenCl, gx::WebGpu
  kernel.run(data, {.scale = 2});          // 0 4 0 8
  show("scale_relu on " + kernel.device(), data);
}

void resident() {
  const gx::AutoKernel<scale_relu> kernel;
  const gx::Stream stream = kernel.stream();
  const gx::AutoKernel<scale_relu | gx::sum<float>("sum")> fused(stream);
  const gx::DeviceBuffer data = stream.upload(std::vector<float>{-1, 2, -3, 4});
  const gx::DeviceBuffer total = stream.allocate<float>(1);
  const gx::Recording round = stream.record([&] {
    kernel.launch(data, {.scale = 2});
    fused.launch(data, total, {.scale = 10});
  });
  for (int i = 0; i < 3; ++i) round.replay();
  show("three rounds on " + stream.device(), stream.download(total));
}

void ahead_of_time() {
  const gx::AutoKernel<collatz> kernel;
  const std::vector<std::uint64_t> starts{1, 6, 27};
  std::vector<int> steps(starts.size());
  kernel.run(starts, steps);
  show("collatz on " + kernel.device(), steps);
}

void in_a_graph() {
  gx::GraphBuilder builder;
  builder.input("readings", {{"x", gx::TensorType::column(gx::DType::i32)}})
      .apply(scale_relu, "y", {"x - 2"}, {.scale = 2})
      .filter("y > 0")
      .select({"y"})
      .output("kept");
  const gx::Table readings{{gx::Column::of(std::vector{1, 4, -1, 6})}, 4};
  const gx::Report report = gx::Plan(builder.build()).run({{"readings", readings}});
  show("in a graph on " + report.device, report.tables.at("kept").columns[0].values<float>());
}

int main() {
  on_the_cpu();
  resident();
  ahead_of_time();
  in_a_graph();
}
