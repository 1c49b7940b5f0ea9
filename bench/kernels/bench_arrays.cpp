// Times each kind of kernel on resident arrays, beside a copy, and checks it: bench_arrays DEVICE ELEMENTS

#include <graphynx/kernel.hpp>
#include <iostream>

#include "timing.hpp"

namespace {

struct Params {
  float scale;
  float shift;
};
constexpr Params params{2, 3};

constexpr auto scale = gx::map<float, Params>("scale", [](auto x, auto p) { return x * p.scale; });
constexpr auto shift = gx::map<float, Params>("shift", [](auto x, auto p) { return x + p.shift; });
constexpr auto relu = gx::map<float>("relu", [](auto x) { return gx::max(x, 0.0F); });
constexpr auto twice = gx::map<float>("twice", [](auto x) { return x * 2; });
constexpr auto centre = gx::map<float>("centre", [](auto x) { return x - 9; });
constexpr auto size = gx::map<float>("size", [](auto x) { return gx::abs(x); });
constexpr auto cap = gx::map<float>("cap", [](auto x) { return gx::min(x, 20.0F); });
constexpr auto chain = scale | shift | relu | twice | centre | size | cap;
constexpr auto saxpy =
    gx::zip<float, float, float, Params>("saxpy", [](auto x, auto y, auto p) { return x * p.scale + y; });
constexpr auto total = gx::sum<float>("total");

void measure(const std::string& device, std::size_t count) {
  const gx::Stream stream = gx::AutoKernel<scale>({.strict = true, .devices = {device}, .threads = 0}).stream();
  if (stream.device() != device) throw gx::DeviceError("there is no device " + device);
  const std::vector<float> x = test_values(count, 1);
  const std::vector<float> y = test_values(count, 2);
  const auto a = stream.upload(x);
  const auto b = stream.upload(y);
  const auto out = stream.allocate<float>(count);
  const auto first = out.slice(0, 1);

  std::vector<Contender> all;
  const auto add = [&](const std::string& name, std::size_t made, const std::function<void()>& launch,
                       const auto& wanted_at) {
    launch();
    const std::vector<float> got = stream.download(out.slice(0, made));
    for (std::size_t i = 0; i < made; ++i) {
      if (got[i] != wanted_at(i)) throw gx::DeviceError(name + " is wrong at " + std::to_string(i));
    }
    all.push_back({name, launch});
  };
  double running = 0;
  add("copy", count, [&] { stream.copy(a, out); }, [&](std::size_t i) { return x[i]; });
  add(
      "map", count, [&, kernel = gx::AutoKernel<scale | relu>(stream)] { kernel.launch(a, out, params); },
      [&](std::size_t i) { return std::max(x[i] * 2, 0.0F); });
  add(
      "zip", count, [&, kernel = gx::AutoKernel<saxpy>(stream)] { kernel.launch(a, b, out, params); },
      [&](std::size_t i) { return x[i] * 2 + y[i]; });
  add(
      "chain", count, [&, kernel = gx::AutoKernel<chain>(stream)] { kernel.launch(a, out, params); },
      [&](std::size_t i) { return std::min(gx::abs(std::max(x[i] * 2 + 3, 0.0F) * 2 - 9), 20.0F); });
  add(
      "scan", count, [&, kernel = gx::AutoKernel<gx::scan(total)>(stream)] { kernel.launch(a, out); },
      [&](std::size_t i) { return running += x[i]; });
  add(
      "sum", 1, [&, kernel = gx::AutoKernel<total>(stream)] { kernel.launch(a, first); },
      [&](std::size_t /*i*/) { return running; });
  take_turns(all, 10, [&] { stream.finish(); });
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw gx::PipelineError("usage: bench_arrays DEVICE ELEMENTS");
  measure(arguments[1], std::stoull(arguments[2]));
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
