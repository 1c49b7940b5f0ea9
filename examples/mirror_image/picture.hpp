#pragma once

#include <fstream>
#include <graphynx/gpu.hpp>

// Pictures as binary PPM files, which most image tools read and write.
struct Picture {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<gx::webgpu::Rgba8> pixels = {};

  static Picture load(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    Picture picture;
    std::string kind;
    int brightest = 0;
    (file >> kind >> picture.width >> picture.height >> brightest).ignore();
    const auto next = [&] { return static_cast<std::uint8_t>(file.get()); };
    while (file && picture.pixels.size() < std::size_t{picture.width} * picture.height)
      picture.pixels.push_back({next(), next(), next(), 255});
    if (!file || kind != "P6" || brightest != 255)
      throw gx::DataError(path.string() + " is not an 8-bit binary PPM file without comments");
    return picture;
  }

  // A white F, which looks different in a mirror, on a gradient.
  static Picture letter() {
    Picture picture{250, 180};
    for (std::uint8_t y = 0; y < 180; ++y) {
      for (std::uint8_t x = 0; x < 250; ++x) {
        const int reach = y < 50 ? 170 : (y >= 80 && y < 100 ? 140 : 90);
        const bool is_ink = y >= 30 && y < 150 && x >= 70 && x < reach;
        picture.pixels.push_back(is_ink ? gx::webgpu::Rgba8{255, 255, 255, 255} : gx::webgpu::Rgba8{x, y, 128, 255});
      }
    }
    return picture;
  }

  void save(const std::filesystem::path& path) const {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << width << ' ' << height << "\n255\n";
    for (const gx::webgpu::Rgba8& pixel : pixels) file.write(reinterpret_cast<const char*>(&pixel), 3);
    if (!file.flush()) throw gx::IoError("cannot write " + path.string());
  }
};
