extern "C" __global__ void double_array(const int* in, int* out, unsigned long long rows) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < rows) out[row] = 2 * in[row];
}
