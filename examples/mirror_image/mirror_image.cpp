// Usage: mirror_image [PICTURE.ppm]. Writes mirrored.ppm and, at half the size, resized.ppm.

#include <iostream>

#include "picture.hpp"

using namespace gx::webgpu;

int main(int argc, char** argv) try {
  const Picture picture = argc > 1 ? Picture::load(argv[1]) : Picture::letter();
  const Framework gpu;
  const Shader shader = Shader::from_file(gpu, EXAMPLE_DIR "/mirror.wgsl");
  const Image<Rgba8> original(gpu, picture.width, picture.height, picture.pixels);
  const Image<Rgba8> mirrored(gpu, picture.width, picture.height);
  const Image<Rgba8> resized(gpu, (picture.width + 1) / 2, (picture.height + 1) / 2);

  Kernel({shader, "mirror", {DescriptorSet().read(original).write(mirrored)}})
      .enqueue(workgroups_for(mirrored.width(), 8), workgroups_for(mirrored.height(), 8));
  Kernel({shader, "resize", {DescriptorSet().read(mirrored).write(resized), DescriptorSet().sample(Sampler(gpu))}})
      .enqueue(workgroups_for(resized.width(), 8), workgroups_for(resized.height(), 8));

  // The second picture arrives while the first is being saved.
  std::future<std::vector<Rgba8>> small = resized.read().future();
  Picture{mirrored.width(), mirrored.height(), mirrored.read().get()}.save("mirrored.ppm");
  Picture{resized.width(), resized.height(), small.get()}.save("resized.ppm");
  std::cout << "wrote mirrored.ppm and resized.ppm, on " << gpu.info().name << '\n';
} catch (const gx::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
