#include <malloc.h>

#include <algorithm>
#include <graphynx/graphynx.hpp>
#include <thread>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(ManyRuns);

// A driver on the CPU takes its device memory from here too.
std::ptrdiff_t heap_bytes() {
  // The C library that we link against has no mallinfo2.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const struct mallinfo heap = mallinfo();
#pragma GCC diagnostic pop
  return std::ptrdiff_t{static_cast<unsigned>(heap.uordblks)} + static_cast<unsigned>(heap.hblkhd);
}

std::ptrdiff_t count_in(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

// GRAPHYNX_RUNS gives a longer test.
TEST_P(ManyRuns, EightThreadsLeakNothing) {
  const char* given = std::getenv("GRAPHYNX_RUNS");
  const int runs = given != nullptr ? std::stoi(given) : (GetParam() == "cpu" ? 10'000 : 400);
  Job job(GetParam());
  const Flow side = job.read("k,v\n1,10\n2,20\n");
  job.read("k,word\n1,a\n2,b\nx,c\n1,d\n", {.types = {{"k", DType::i64}}, .rejects = job.rejects()})
      .join(side, {.key = {"k"}})
      .derive("v", "v * 2")
      .write(job.output())
      .aggregate({"k"}, {{"total", "sum(v)"}})
      .output("totals");
  const auto run_all = [&](int count) {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    while (threads.size() < 8) {
      threads.emplace_back([&] {
        for (int done = 0; done < count / 8; ++done) {
          const Report report = run(job.builder.build(), {.device = GetParam(), .threads = 1});
          ASSERT_EQ(report.tables.at("totals").columns.at(1).values<std::int64_t>()[0], 40);
        }
      });
    }
  };
  run_all(runs / 4);
  const std::ptrdiff_t files = count_in("/proc/self/fd");
  // Pools grow with the most runs that have ever overlapped, and so settle. A leak grows in every round.
  const auto is_calm = [](std::ptrdiff_t bytes) { return bytes < 100'000; };
  std::vector<std::ptrdiff_t> growth;
  while (growth.size() < 2 || (growth.size() < 8 && std::ranges::none_of(growth, is_calm))) {
    const std::ptrdiff_t before = heap_bytes();
    run_all(runs / 2);
    growth.push_back(heap_bytes() - before);
  }
  RecordProperty("bytes_of_growth", testing::PrintToString(growth));
  EXPECT_TRUE(std::ranges::any_of(growth, is_calm)) << testing::PrintToString(growth);
  EXPECT_EQ(count_in("/proc/self/fd"), files);
  EXPECT_EQ(job.outputs().size(), 2);
}

}  // namespace
}  // namespace graphynx::test
