// Each `ours_` must compile to the instructions of its `by_hand_`. tests/python/test_kernel_builds.py compares them.

#include <graphynx/kernel.hpp>

namespace {

using std::size_t, std::uint32_t;

struct Scale {
  float scale;
};
struct Bias {
  float bias;
};

constexpr auto scale_relu =
    gx::map<float, Scale>("scale_relu", [](auto x, auto p) { return gx::max(x * p.scale, 0.0F); });
constexpr auto add_bias = gx::map<float, Bias>("add_bias", [](auto x, auto p) { return x + p.bias; });
constexpr auto widen = gx::map_to<int, double>("widen", [](auto x) { return x * 0.5; });
constexpr auto numbered =
    gx::map_indexed<uint32_t>("numbered", [](auto x, auto i) { return x ^ gx::cast<uint32_t>(i); });
constexpr auto saxpy =
    gx::zip<float, float, float, Scale>("saxpy", [](auto x, auto y, auto p) { return x * p.scale + y; });
constexpr auto halve_evens = gx::map<int>("halve_evens", [](int x) {
  if (x % 2 == 0) return x / 2;
  return x;
});
constexpr auto pick = gx::gather<float>("pick");
constexpr auto place = gx::scatter<float>("place");

template <auto op>
using OnCpu = gx::Kernel<op, gx::Cpu>;

}  // namespace

extern "C" {

void ours_map(float* data, size_t count, float scale) { OnCpu<scale_relu>().run({data, count}, {scale}); }
void by_hand_map(float* data, size_t count, float scale) {
  for (size_t i = 0; i < count; ++i) {
    const float scaled = data[i] * scale;
    data[i] = scaled < 0 ? 0 : scaled;
  }
}

void ours_map_to(const int* in, double* out, size_t count) { OnCpu<widen>().run({in, count}, {out, count}); }
void by_hand_map_to(const int* in, double* out, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = in[i] * 0.5;
}

void ours_map_indexed(uint32_t* data, size_t count) { OnCpu<numbered>().run({data, count}); }
void by_hand_map_indexed(uint32_t* data, size_t count) {
  for (size_t i = 0; i < count; ++i) data[i] ^= static_cast<uint32_t>(i);
}

// Without `__restrict`, GCC first tests for overlap, and adds up the terms of that test in either order.
void ours_zip(const float* x, const float* y, float* __restrict out, size_t count, float scale) {
  OnCpu<saxpy>().run({x, count}, {y, count}, {out, count}, {scale});
}
void by_hand_zip(const float* x, const float* y, float* __restrict out, size_t count, float scale) {
  for (size_t i = 0; i < count; ++i) out[i] = x[i] * scale + y[i];
}

void ours_fusion(float* data, size_t count, gx::JoinedParams<Scale, Bias> p) {
  OnCpu<scale_relu | add_bias>().run({data, count}, p);
}
void by_hand_fusion(float* data, size_t count, gx::JoinedParams<Scale, Bias> p) {
  for (size_t i = 0; i < count; ++i) {
    const float scaled = data[i] * p.scale;
    data[i] = (scaled < 0 ? 0 : scaled) + p.bias;
  }
}

void ours_function(int* data, size_t count) { OnCpu<halve_evens>().run({data, count}); }
void by_hand_function(int* data, size_t count) {
  for (size_t i = 0; i < count; ++i) data[i] = data[i] % 2 == 0 ? data[i] / 2 : data[i];
}

void ours_gather(const float* source, size_t size, const uint32_t* indices, float* out, size_t count) {
  OnCpu<pick>().run({source, size}, {indices, count}, {out, count});
}
void by_hand_gather(const float* source, size_t size, const uint32_t* indices, float* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (indices[i] < size) out[i] = source[indices[i]];
  }
}

void ours_scatter(const float* values, const uint32_t* indices, size_t count, float* out, size_t size) {
  OnCpu<place>().run({values, count}, {indices, count}, {out, size});
}
void by_hand_scatter(const float* values, const uint32_t* indices, size_t count, float* out, size_t size) {
  for (size_t i = 0; i < count; ++i) {
    if (indices[i] < size) out[indices[i]] = values[i];
  }
}

// The control: one constant differs, and the comparison must notice.
void ours_control(const int* in, double* out, size_t count) { OnCpu<widen>().run({in, count}, {out, count}); }
void by_hand_control(const int* in, double* out, size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = in[i] * 0.25;
}
}
