#include <fmt/format.h>

#include "conformance/job.hpp"
#include "conformance/suite.hpp"
#include "support/reference_tables.hpp"
#include "support/samples.hpp"

namespace graphynx::test {
namespace {

CONFORMANCE_SUITE(Join);

const Placement small_right_sides{.on_cpu = {"right", "other"}};

// Declared, so that cases with no rows or only nulls keep the types of the others.
const ReadOptions integer_key{.types = {{"id", DType::i64}, {"k", DType::i64}}};
const ReadOptions integer_key_and_payload{.types = {{"k", DType::i64}, {"label", DType::text}, {"weight", DType::f64}}};

Sheet left_side(int rows, const Generator& keys) { return random_sheet(1, rows, {{"id", row_numbers()}, {"k", keys}}); }

Sheet right_side(int rows, const Generator& keys) {
  return random_sheet(
      2, rows,
      {{"k", keys}, {"label", sometimes_null(one_of(confusable_keys()))}, {"weight", sometimes_null(eighths(0, 999))}});
}

void expect_join(const std::string& device, const Sheet& left, const Sheet& right, const JoinOptions& options,
                 const ReadOptions& left_options = {}, const ReadOptions& right_options = {}) {
  Job job(device);
  job.read(right, right_options).as("right");
  job.read(left, left_options).join("right", options).write(job.output()).as("main");
  const Outcome outcome = job.run(small_right_sides);
  const Sheet expected = reference::join(left, right, options);
  EXPECT_TRUE(same(outcome.text(), expected));
  EXPECT_EQ(outcome.step("main.2").rows_out, expected.rows.size());
}

TEST_P(Join, KeepsTheOrderOfTheLeftSideThenOfTheRight) {
  const struct {
    std::string name;
    Sheet left;
    Sheet right;
  } cases[] = {
      {"duplicate and null keys", left_side(600, sometimes_null(integers(-20, 60))),
       right_side(150, sometimes_null(integers(0, 50)))},
      {"unique keys", left_side(600, sometimes_null(integers(-20, 200))), right_side(150, row_numbers())},
      {"a key with very many matches", left_side(12, integers(0, 2)), right_side(5'000, integers(1, 1))},
      {"keys that differ in high bits", left_side(50, one_of({"0", "4294967296", "-9223372036854775808", "-1"})),
       right_side(9, one_of({"0", "-9223372036854775808", "-1", "4294967295"}))},
      {"no matches", left_side(50, integers(0, 9)), right_side(50, integers(10, 19))},
      {"an empty right side", left_side(50, integers(0, 9)), right_side(0, row_numbers())},
      {"an empty left side", left_side(0, row_numbers()), right_side(50, integers(0, 9))},
  };
  for (const auto& [name, left, right] : cases) {
    for (const JoinKind how : {JoinKind::inner, JoinKind::left}) {
      SCOPED_TRACE(name + (how == JoinKind::left ? ", left" : ", inner"));
      expect_join(GetParam(), left, right, {.key = {"k"}, .how = how}, integer_key, integer_key_and_payload);
    }
  }
}

TEST_P(Join, TextKeysMatchOnlyWhenAllTheirBytesDo) {
  const auto side = [](int seed, const std::string& payload) {
    return random_sheet(seed, 300,
                        {{"k", sometimes_null(one_of(confusable_keys()))},
                         {"n", sometimes_null(integers(0, 3))},
                         {payload, row_numbers()}});
  };
  expect_join(GetParam(), side(1, "id"), side(2, "id"), {.key = {"k", "n"}, .how = JoinKind::left, .suffix = "_right"});
}

TEST_P(Join, FloatKeysHaveOneZeroAndOneNaN) {
  Job job(GetParam());
  job.read("k,label\n0.0,zero\nnan,nan\n16777217,odd\n,null\n").as("right");
  job.read("id,k\n1,-0.0\n2,-nan\n3,16777216\n4,\n5,0\n", {.types = {{"k", DType::f32}}})
      .join("right", {.key = {"k"}})
      .select({"id", "label"})
      .write(job.output());
  EXPECT_EQ(job.run(small_right_sides).text(), "id,label\n1,zero\n2,nan\n5,zero\n");
}

TEST_P(Join, TwoExpandingJoinsInARowThenAFilterOnTheirColumns) {
  const Sheet left = left_side(300, sometimes_null(integers(0, 40)));
  const Sheet right = right_side(100, sometimes_null(integers(0, 30)));
  const Sheet other =
      random_sheet(3, 100, {{"label", sometimes_null(one_of(confusable_keys()))}, {"rank", row_numbers()}});
  const JoinOptions by_key{.key = {"k"}};
  const JoinOptions by_label{.key = {"label"}, .how = JoinKind::left};

  Job job(GetParam());
  job.read(right).as("right");
  job.read(other).as("other");
  // Pushed into the right side of the left join, this filter would let unmatched rows through.
  job.read(left).join("right", by_key).join("other", by_label).filter("coalesce(rank, 0) < 70").write(job.output());

  Sheet expected = reference::join(reference::join(left, right, by_key), other, by_label);
  std::erase_if(expected.rows, [](const Row& row) { return row.back() && number(row.back()) >= 70; });
  EXPECT_TRUE(same(job.run(small_right_sides).text(), expected));
}

TEST_P(Join, TheRightSideMayBeLarge) {
  constexpr std::int64_t rows = 300'000;
  std::string left = "id,k\n";
  std::string right = "k,label,weight\n";
  std::string expected = "id,k,label,weight\n";
  for (std::int64_t i = 0; i < rows; ++i) right += fmt::format("{},label {},0.5\n", i << 20, i);
  for (std::int64_t i = 0; i < 2 * rows; i += 7) {
    left += fmt::format("{},{}\n", i, i << 20);
    if (i < rows) expected += fmt::format("{0},{1},label {0},0.5\n", i, i << 20);
  }
  Job job(GetParam());
  job.varies_batch_size = false;
  job.read(right, integer_key_and_payload).as("right");
  job.read(left, integer_key).join("right", {.key = {"k"}}).write(job.output());
  EXPECT_TRUE(same(job.run({.anywhere = {"right"}}).text(), expected));
}

TEST_P(Join, AFlowJoinsWithItself) {
  const Sheet rows = left_side(200, sometimes_null(integers(0, 40)));
  const JoinOptions options{.key = {"k"}, .suffix = "_2"};
  Job job(GetParam());
  const Flow flow = job.read(rows);
  flow.join(flow, options).write(job.output());
  const Outcome outcome = job.run();
  EXPECT_TRUE(same(outcome.text(), reference::join(rows, rows, options)));
  EXPECT_EQ(outcome.report.rows_read, rows.rows.size());
}

TEST_P(Join, AFlowJoinsWithItsOwnAggregateWithinAnyMemoryLimit) {
  const Sheet rows = random_sheet(1, 6'000, {{"id", row_numbers()}, {"k", sometimes_null(one_of(confusable_keys()))}});
  const JoinOptions options{.key = {"k"}, .how = JoinKind::left};
  const Sheet expected =
      reference::join(rows, reference::aggregate(rows, {"k"}, {{"total", reference::integer_sum, "id"}}), options);
  Job job(GetParam());
  const Flow flow = job.read(rows);
  flow.join(flow.aggregate({"k"}, {{"total", "sum(id)"}}), options).write(job.output());
  for (const std::size_t memory_limit : {0, 32'768}) {
    SCOPED_TRACE(memory_limit);
    job.options.memory_limit = memory_limit;
    const Outcome outcome = job.run();
    EXPECT_TRUE(same(outcome.text(), expected));
    EXPECT_EQ(outcome.report.rows_read, rows.rows.size());
  }
}

TEST_P(Join, ManyToOneRefusesARepeatedKeyButNotRepeatedNulls) {
  const JoinOptions options{.key = {"k"}, .many_to_one = true};
  const Sheet left = left_side(50, integers(0, 9));
  expect_join(GetParam(), left, right_side(100, sometimes_null(row_numbers())), options, integer_key,
              integer_key_and_payload);

  Job job(GetParam());
  job.read("k,label,weight\n1,a,1\n4242,b,2\n3,c,3\n4242,d,4\n", integer_key_and_payload).as("right");
  job.read(left, integer_key).join("right", options).write(job.output()).as("main");
  const Outcome outcome = job.fail();
  EXPECT_TRUE(mentions(outcome.error, {"main.2", "4242"}));
  EXPECT_EQ(outcome.files, Files{});
}

}  // namespace
}  // namespace graphynx::test
