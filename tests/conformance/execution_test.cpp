// Plans and runs as a calling program sees them.

#include <fmt/format.h>

#include <thread>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Execution);

constexpr int rows = 5'000;

// Returns what the job must write.
std::string keep_even_rows(Job& job) {
  std::string csv = "id,word\n";
  std::string expected = csv;
  for (int i = 0; i < rows; ++i) {
    csv += fmt::format("{},w{}\n", i, i);
    if (i % 2 == 0) expected += fmt::format("{},W{}\n", i, i);
  }
  job.read(csv).filter("id % 2 = 0").derive("word", "upper(word)").write(job.output()).as("main");
  job.options.batch_bytes = 1'024;
  job.options.threads = 3;
  return expected;
}

TEST_P(Execution, TheReportListsEachStepAsItWasWritten) {
  Job job(GetParam());
  const std::string expected = keep_even_rows(job);
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), expected));
  Names steps;
  for (const StepReport& step : outcome.report.steps)
    steps.push_back(fmt::format("{} {} {} {}", step.name, step.kind, step.rows_in, step.rows_out));
  EXPECT_EQ(steps, (Names{"main.1 read 5000 5000", "main.2 filter 5000 2500", "main.3 derive 2500 2500",
                          "main.4 write 2500 2500"}));
}

TEST_P(Execution, ProgressOnlyGrowsAndReachesTheEnd) {
  Job job(GetParam());
  keep_even_rows(job);
  Progress last;
  job.options.on_progress = [&](const Progress& now) {
    EXPECT_GE(now.bytes_done, last.bytes_done);
    EXPECT_GE(now.rows_read, last.rows_read);
    last = now;
  };
  const Report report = run(job.builder.build(), job.options);
  EXPECT_EQ(last.rows_read, std::uint64_t{rows});
  EXPECT_EQ(last.bytes_total, report.bytes_read);
  EXPECT_EQ(last.bytes_done, last.bytes_total);
}

TEST_P(Execution, AJoinThatWouldNeverEndCanBeCancelled) {
  Job job(GetParam());
  // They make 10^14 rows, all of one batch.
  const std::string keys = "k\n" + repeat("1\n", 50'000);
  job.read(keys)
      .join(job.read(keys), {.key = {"k"}})
      .join(job.read(keys), {.key = {"k"}})
      .aggregate({}, {{"n", "count(*)"}})
      .write(job.output());
  std::stop_source source;
  job.options.stop = source.get_token();
  job.options.batch_bytes = keys.size();
  const Plan plan(job.builder.build(), job.options);
  const std::jthread timer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    source.request_stop();
  });
  EXPECT_THROW(plan.run(), Cancelled);
}

TEST_P(Execution, ACancelledRunStopsEarlyLeavesNothingAndSpoilsNoLaterRun) {
  for (const unsigned threads : {1, 3}) {
    SCOPED_TRACE(threads);
    Job job(GetParam());
    const std::string expected = keep_even_rows(job);
    std::stop_source source;
    std::uint64_t rows_read = 0;
    RunOptions options = job.options;
    options.threads = threads;
    options.stop = source.get_token();
    options.on_progress = [&](const Progress& progress) {
      rows_read = progress.rows_read;
      source.request_stop();
    };
    EXPECT_THROW(run(job.builder.build(), options), Cancelled);
    EXPECT_LT(rows_read, std::uint64_t{rows});
    EXPECT_EQ(job.outputs(), Files{});

    run(job.builder.build(), job.options);
    EXPECT_TRUE(same(job.outputs().at("out.csv"), expected));
  }
}

TEST_P(Execution, OnePlanRunsFromTwoThreadsAtOnce) {
  Job job(GetParam());
  const std::string expected = keep_even_rows(job);
  const Plan plan(job.builder.build(), job.options);
  const auto run_repeatedly = [&] {
    for (int i = 0; i < 5; ++i) {
      Report report;
      ASSERT_NO_THROW(report = plan.run());
      expect_counts_add_up(report, true);
      expect_placement(report, GetParam(),
                       is_webgpu(GetParam()) ? allow_for_webgpu({}, report, plan.explain()) : Placement{});
      EXPECT_EQ(report.rows_read, std::uint64_t{rows});
    }
  };
  std::thread other(run_repeatedly);
  run_repeatedly();
  other.join();
  EXPECT_EQ(job.outputs().size(), 1U);
  EXPECT_TRUE(same(job.outputs().at("out.csv"), expected));
}

std::string reader_for(const std::string& device) { return is_webgpu(device) ? "cpu" : device; }

TEST_P(Execution, ADeclinedStepRunsOnTheCpuUnlessStrict) {
  Job job(GetParam());
  job.read("id,word\n1,a\n2,b\n")
      .on(reader_for(GetParam()))
      .select({"word || cast(id / 4 as text) as label"})
      .write(job.output())
      .as("main");
  EXPECT_EQ(job.run({.on_cpu = {"main.2"}}).text(), "label\na0.25\nb0.5\n");

  job.options.strict = true;
  std::string refusal;
  try {
    run(job.builder.build(), job.options);
  } catch (const PipelineError& error) {
    refusal = error.what();
  }
  EXPECT_TRUE(GetParam() == "cpu" ? same(refusal, "") : mentions(refusal, {"main.2", GetParam()}));
}

TEST_P(Execution, NamesAndLiteralsAreDataWhateverTheyHold) {
  const std::string awkward = "\"); } /* \\ %s\n#error";
  Job job(GetParam());
  job.read("id,*/ #error \\\n1,a\n")
      .derive(awkward, "\"*/ #error \\\" || '" + awkward + "'")
      .select({"columns('^\"')"})
      .write(job.output());
  EXPECT_TRUE(same(job.run().text(), Sheet{{awkward}, {{"a" + awkward}}}));
}

// Users store hashes, so these values are a promise.
TEST_P(Execution, HashesNeverChange) {
  Job job(GetParam());
  job.read("n,word\n0,a\n-1,a longer piece of text\n,\n", {.keep_empty_rows = true})
      .select({"hash(n) as one", "hash(n, word) as two"})
      .write(job.output());
  EXPECT_EQ(job.run().text(),
            "one,two\n"
            "8662393797560508186,18388905972569656473\n"
            "10722344313390682812,10370297627721673488\n"
            "986746277657927750,15398878885140720008\n");
}

TEST_P(Execution, TheReportListsWhatWasFused) {
  Job job(GetParam());
  if (is_webgpu(GetParam())) GTEST_SKIP() << "it takes neither the read nor the groups";
  job.read("n\n1\n2\n")
      .filter("n > 1")
      .aggregate({"n"}, {{"rows", "count(*)"}})
      .filter("rows < 3")
      .write(job.output())
      .as("main");
  const std::vector<StageReport> stages = job.run().report.stages;
  ASSERT_EQ(stages.size(), 2U);
  EXPECT_EQ(stages[0].device, GetParam());
  EXPECT_EQ(stages[0].steps, (Names{"main.1", "main.2", "main.3"}));
  EXPECT_EQ(stages[1].steps, Names{"main.4"});
  EXPECT_GT(stages[0].thread_seconds, 0);
}

}  // namespace
}  // namespace graphynx::test
