__kernel void double_array(__global const int* in, __global int* out, ulong rows) {
  const size_t row = get_global_id(0);
  if (row < rows) out[row] = 2 * in[row];
}
