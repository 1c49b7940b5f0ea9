#pragma once

// One kernel in each language. Element `e` of a row's 12 is `n + k * (e ^ 1)`, and comes from the neighbour in y
// through shared memory. Groups are 8 by 2, on a grid of rows by 4 by 3.
namespace graphynx::test {

inline constexpr const char* turn_in_cuda = R"(
extern "C" __global__ void turn(const int* n, const int* k, int* out, unsigned long long rows) {
  extern __shared__ int held[];
  const unsigned row = blockIdx.x * 8 + threadIdx.x, e = blockIdx.z * 4 + blockIdx.y * 2 + threadIdx.y;
  const unsigned me = threadIdx.x * 2 + threadIdx.y;
  held[me] = row < rows ? n[row] + k[row] * e : 0;
  __syncthreads();
  if (row < rows) out[12 * row + e] += held[me ^ 1];
})";

inline constexpr const char* turn_in_opencl = R"(
__kernel void turn(__global const int* n, __global const int* k, __global int* out, ulong rows, __local int* held) {
  const uint row = get_global_id(0), e = get_global_id(2) * 4 + get_global_id(1);
  const uint me = get_local_id(0) * 2 + get_local_id(1);
  held[me] = row < rows ? n[row] + k[row] * e : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row < rows) out[12 * row + e] += held[me ^ 1];
})";

inline constexpr const char* turn_in_wgsl = R"(
@group(0) @binding(0) var<storage> n: array<i32>;
@group(0) @binding(1) var<storage> k: array<i32>;
@group(0) @binding(2) var<storage, read_write> out: array<i32>;
@group(0) @binding(3) var<uniform> rows: u32;
var<workgroup> held: array<i32, 16>;
@compute @workgroup_size(8, 2)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) own: vec3u) {
  let e = id.z * 4 + id.y;
  let me = own.x * 2 + own.y;
  if id.x < rows { held[me] = n[id.x] + k[id.x] * i32(e); }
  workgroupBarrier();
  if id.x < rows { out[12 * id.x + e] += held[me ^ 1]; }
})";

}  // namespace graphynx::test
