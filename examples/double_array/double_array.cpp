// A raw kernel as a node of a graph, on the best device there is, or on the one that is named: double_array [DEVICE]

#include <graphynx/graphynx.hpp>
#include <iostream>

void show(const char* label, const gx::Column& column) {
  const char* separator = "[";
  std::cout << label;
  for (const int value : column.values<int>()) std::cout << std::exchange(separator, ", ") << value;
  std::cout << "]\n";
}

void double_on_the_cpu(const gx::KernelBatch& batch) {
  const std::span in = batch.input<int>(0);
  const std::span out = batch.output<int>(0);
  for (std::size_t row = 0; row < batch.rows; ++row) out[row] = 2 * in[row];
}

int main(int count, char** arguments) try {
  const std::filesystem::path folder = EXAMPLE_DIR;
  const gx::TensorType integers = gx::TensorType::column(gx::DType::i32);
  const gx::KernelCode code{.files = {folder / "double_array.cu", folder / "double_array.hip",
                                      folder / "double_array.cl", folder / "double_array.wgsl"},
                            .cpu = double_on_the_cpu};
  gx::GraphBuilder builder;
  builder.input("numbers", {{"x", integers}})
      .kernel(code, {.inputs = {{"x", gx::DType::i32}}, .outputs = {{"x", integers}}})
      .output("doubled");

  const gx::Table numbers{{gx::Column::of(std::vector{3, 7, 1, 9, 4, 6, 2, 8, 5, 10})}, 10};
  const gx::Plan plan(builder.build(), {.device = count > 1 ? arguments[1] : "auto"});
  const gx::Report report = plan.run({{"numbers", numbers}});
  std::cerr << "The kernel ran on " << report.steps[1].device << ".\n";
  show("Input:  ", numbers.columns[0]);
  show("Output: ", report.tables.at("doubled").columns[0]);
} catch (const gx::Error& error) {
  std::cerr << "error: " << error.what() << "\n";
  return 1;
}
