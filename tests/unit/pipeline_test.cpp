#include <gtest/gtest.h>

#include <graphynx/pipeline.hpp>
#include <graphynx/run.hpp>

#include "refusal.hpp"
#include "scratch_folder.hpp"

namespace graphynx {
namespace {

using Names = std::vector<std::string>;

class Pipeline : public ::testing::Test {
 protected:
  Pipeline() {
    write("orders.csv", "id,qty,shop\n1,2,a\n2,,b\n");
    write("shops.csv", "shop;qty\na;7\n");
  }

  void write(const std::string& name, const std::string& content) const { folder_.write(name, content); }

  Graph load(const std::string& text, const PipelineOptions& options = {}) const {
    return load_pipeline(folder_.write("job.yaml", text), options);
  }

  // A file whose flow "main" reads the orders on line 4. The `steps` start on line 5.
  static std::string job(const std::string& steps) {
    return "graphynx: 1\nflows:\n  main:\n  - read: orders.csv\n" + steps;
  }

  Names columns(const std::string& text) const {
    Names names;
    for (const Field& field : load(text, {.flow = "main"}).schema("main")) names.push_back(field.name);
    return names;
  }

  ::testing::AssertionResult refuses(const std::string& text, std::initializer_list<std::string_view> phrases) const {
    return refused([&] { load(text); }, phrases);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Pipeline, BuildsEachKindOfStep) {
  EXPECT_EQ(columns(job("  - derive: {twice: qty * 2}\n"
                        "  - filter: twice > 0\n"
                        "    device: cpu\n"
                        "  - join: {with: shops, key: shop, how: left, suffix: _max, validate: many_to_one}\n"
                        "  - tensor: {name: x, nulls: nan, values: [qty_max, {one_hot: shop, of: [a, b]}]}\n"
                        "  - select: [shop, coalesce(qty, 0) as qty, 'x[2] as is_a']\n"
                        "  - aggregate: {by: shop, values: {total: sum(qty), share: avg(is_a)}, device: cpu}\n"
                        "  - sort: total desc\n"
                        "  shops:\n"
                        "  - read: {path: shops.csv, delimiter: ;}\n")),
            (Names{"shop", "total", "share"}));
}

TEST_F(Pipeline, ReadOptionsReachTheSchema) {
  const Schema schema =
      load("graphynx: 1\nflows:\n  main:\n  - read: {path: [orders.csv], types: {qty: smallint}, all_text: true}\n",
           {.flow = "main"})
          .schema("main");
  EXPECT_EQ(schema.at(0).type.dtype, DType::text);
  EXPECT_EQ(schema.at(1).type.dtype, DType::i16);
}

TEST_F(Pipeline, InDeriveDeviceIsAColumn) {
  EXPECT_EQ(columns(job("  - derive: {device: shop}\n")), (Names{"id", "qty", "shop", "device"}));
}

TEST_F(Pipeline, TakesOnlyTheFlowsItNamesFromAnotherFile) {
  write("lib/items.csv", "item,price\nx,1\n");
  write("lib/shared.yaml",
        "graphynx: 1\nflows:\n"
        "  main: [read: items.csv]\n"
        "  prices: [from: main, select: price]\n"
        "  unused: [read: absent.csv, write: never.csv]\n");
  EXPECT_EQ(columns("graphynx: 1\nflows:\n  main:\n  - from: lib/shared.yaml#prices\n"), Names{"price"});
  EXPECT_TRUE(refuses("graphynx: 1\nflows:\n  main:\n  - from: lib/shared.yaml#prizes\n",
                      {"job.yaml:4", "shared.yaml", "did you mean \"prices\""}));
}

TEST_F(Pipeline, RefusesFilesThatUseEachOther) {
  write("other.yaml", "graphynx: 1\nflows:\n  back:\n  - from: job.yaml#main\n");
  EXPECT_TRUE(refuses("graphynx: 1\nflows:\n  main:\n  - from: other.yaml#back\n", {"other.yaml:4", "cycle"}));
}

TEST_F(Pipeline, CannotWriteOverAFileThatItWasReadFrom) {
  write("other.yaml", job(""));
  for (const std::string name : {"job.yaml", "other.yaml"}) {
    const Graph graph =
        load("graphynx: 1\nflows:\n  main:\n  - from: other.yaml#main\n  - write: {format: csv, path: " + name + "}\n");
    EXPECT_TRUE(refused([&] { run(graph, {.device = "cpu"}); }, {name, "is also the pipeline file"}));
  }
}

TEST_F(Pipeline, ChecksTheFormatVersion) {
  EXPECT_TRUE(refuses("", {"job.yaml:1", "graphynx: 1"}));
  EXPECT_TRUE(refuses("graphynx: 2\nnovelty: 1\n", {"job.yaml:1", "\"2\""}));
  EXPECT_TRUE(refused([] { load_pipeline("absent.yaml"); }, {"absent.yaml"}));
}

TEST_F(Pipeline, AnUnknownNameGetsItsLineAndTheNearest) {
  EXPECT_TRUE(refuses("graphynx: 1\nflow: {}\n", {"job.yaml:2", "did you mean \"flows\""}));
  EXPECT_TRUE(refuses(job("  - fitler: qty > 0\n"), {"job.yaml:5", "did you mean \"filter\""}));
  EXPECT_TRUE(refuses(job("  - filter: qty > 0\n    devise: cpu\n"), {"job.yaml:6", "did you mean \"device\""}));
  EXPECT_TRUE(refuses(job("  - join:\n      with: main\n      keys: id\n"), {"job.yaml:7", "did you mean \"key\""}));
  EXPECT_TRUE(refuses(job("  - join: {with: mian, key: id}\n"), {"job.yaml:5", "did you mean \"main\""}));
  EXPECT_TRUE(refuses(job("  - join: {with: main, key: id, how: lfet}\n"), {"job.yaml:5", "did you mean \"left\""}));
  EXPECT_TRUE(refuses(job("  - tensor: {name: x, dtype: flaot, values: qty}\n"), {"job.yaml:5", "\"float\""}));
  EXPECT_TRUE(refused([&] { load(job(""), {.flow = "man"}); }, {"did you mean \"main\""}));
}

TEST_F(Pipeline, RefusesMalformedSteps) {
  EXPECT_TRUE(refuses(job("  - read: shops.csv\n"), {"job.yaml:5", "can only start"}));
  EXPECT_TRUE(refuses("graphynx: 1\nflows:\n  main:\n  - filter: a\n", {"job.yaml:4", "cannot start"}));
  EXPECT_TRUE(refuses(job("  - filter: qty > 0\n    sort: qty\n"), {"job.yaml:6", "its own"}));
  EXPECT_TRUE(refuses(job("  - join:\n    with: main\n"), {"job.yaml:6", "indent"}));
  EXPECT_TRUE(refuses(job("  - join: {with: main}\n"), {"job.yaml:5", "\"key\""}));
  EXPECT_TRUE(refuses(job("  - filter:\n"), {"job.yaml:5", "nothing"}));
  EXPECT_TRUE(refuses(job("  - write: {path: a.csv, header: maybe}\n"), {"job.yaml:5", "true or false"}));
  EXPECT_TRUE(refuses(job("  - model: {path: a.onnx, runtime: candle}\n"), {"job.yaml:5", "auto, native"}));
  EXPECT_TRUE(refuses(job("  - input: a\n"), {"job.yaml:5", "can only start a flow"}));
}

TEST_F(Pipeline, TheBuildersErrorsNameTheLine) {
  EXPECT_TRUE(refuses(job("  - filter: qtty > 0\n  - write: out.csv\n"), {"job.yaml:5", "qtty"}));
}

}  // namespace
}  // namespace graphynx
