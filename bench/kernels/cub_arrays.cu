// The work of bench_arrays.cpp, by CUB: cub_arrays ELEMENTS

#include <cstdlib>
#include <cub/cub.cuh>
#include <numeric>

#include "timing.hpp"

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

float* upload(const std::vector<float>& values) {
  float* made = nullptr;
  check(cudaMalloc(&made, values.size() * sizeof(float)));
  check(cudaMemcpy(made, values.data(), values.size() * sizeof(float), cudaMemcpyDefault));
  return made;
}

struct Map {
  float scale;
  __host__ __device__ float operator()(float x) const { return fmaxf(x * scale, 0); }
};
struct Zip {
  float scale;
  __host__ __device__ float operator()(float x, float y) const { return x * scale + y; }
};
struct Chain {
  float scale;
  float shift;
  __host__ __device__ float operator()(float x) const {
    return fminf(fabsf(fmaxf(x * scale + shift, 0) * scale - 9), 20);
  }
};

// Lets CUB pass elements by value, and so use its fastest loads.
template <class Body>
auto by_value(Body body) {
  return cuda::proclaim_copyable_arguments(body);
}

int main(int, char** arguments) {
  const int count = std::atoi(arguments[1]);
  const std::vector<float> x = test_values(count, 1);
  const std::vector<float> y = test_values(count, 2);
  float* a = upload(x);
  float* b = upload(y);
  float* out = upload(x);
  std::size_t scratch_bytes = std::size_t{64} << 20;
  void* scratch = nullptr;
  check(cudaMalloc(&scratch, scratch_bytes));

  std::vector<Contender> all;
  const auto add = [&](const char* name, auto launch, int place, float wanted) {
    all.push_back({name, [=] { check(launch()); }});
    all.back().launch();
    float got = 0;
    check(cudaMemcpy(&got, out + place, sizeof got, cudaMemcpyDefault));
    check(got == wanted ? cudaSuccess : cudaErrorAssert);
  };
  using cub::DeviceTransform;
  const int last = count - 1;
  const float total = std::accumulate(x.begin(), x.end(), 0.0);
  add("map", [&] { return DeviceTransform::Transform(a, out, count, by_value(Map{2})); }, last, Map{2}(x[last]));
  add(
      "zip", [&] { return DeviceTransform::Transform(cuda::std::make_tuple(a, b), out, count, by_value(Zip{2})); },
      last, Zip{2}(x[last], y[last]));
  add(
      "chain", [&] { return DeviceTransform::Transform(a, out, count, by_value(Chain{2, 3})); }, last,
      Chain{2, 3}(x[last]));
  add("scan", [&] { return cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, a, out, count); }, last, total);
  add("sum", [&] { return cub::DeviceReduce::Sum(scratch, scratch_bytes, a, out, count); }, 0, total);
  take_turns(all, 10, [] { check(cudaDeviceSynchronize()); });
}
