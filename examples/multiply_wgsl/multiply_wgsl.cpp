// Multiplies 0, 1, 2, ... by itself, with one shader in WGSL and in SPIR-V.

#include <graphynx/gpu.hpp>
#include <iostream>
#include <numeric>

using namespace gx::webgpu;

int main() {
  const Framework gpu;
  std::vector<std::uint32_t> numbers(10'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer a(gpu, numbers), b(gpu, numbers);

  for (const char* file : {EXAMPLE_DIR "/multiply.wgsl", EXAMPLE_DIR "/multiply.spv"}) {
    const Buffer<std::uint32_t> product(gpu, numbers.size());
    const Kernel multiply(
        {Shader::from_file(gpu, file), "main", {DescriptorSet().read(a).read(b).read_write(product)}});
    multiply.enqueue(workgroups_for(numbers.size(), 64));

    const std::vector<std::uint32_t> squares = product.read().get();
    for (const std::uint32_t n : numbers) {
      if (squares[n] != n * n) return 1;
    }
    std::cout << file << ": " << squares.size() << " squares are right, up to " << squares.back() << '\n';
  }
}
