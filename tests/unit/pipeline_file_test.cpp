#include <gtest/gtest.h>

#include "frontends/yaml/params.hpp"
#include "frontends/yaml/yaml.hpp"
#include "refusal.hpp"
#include "scratch_folder.hpp"

namespace graphynx::pipeline {
namespace {

using Texts = std::vector<std::string>;

Item parse(const std::string& text) { return read_yaml(ScratchFolder().write("job.yaml", text)); }

::testing::AssertionResult refuses(const std::string& text, std::initializer_list<std::string_view> phrases) {
  return refused([&] { parse(text); }, phrases);
}

Item filled(const std::string& text, const std::map<std::string, std::string>& overrides = {}) {
  const Item root = parse(text);
  Item value = root.at("value");
  Params(root, overrides).substitute(value);
  return value;
}

TEST(PipelineYaml, ScalarsStayAsWritten) {
  EXPECT_EQ(parse("[007, null, NULL, '', no, 1e3]").texts(), (Texts{"007", "null", "NULL", "", "no", "1e3"}));
  const Item root = parse(
      "\xEF\xBB\xBF"
      "a:\nnull: é\nb: null\n");
  EXPECT_EQ(root.at("a").kind, Item::Kind::empty);
  EXPECT_EQ(root.at("null").text(), "é");
  EXPECT_EQ(root.at("b").text(), "null");
  EXPECT_TRUE(root.at("b").location.ends_with("job.yaml:3"));
}

TEST(PipelineYaml, CallsThatYamlCutAtACommaAreWhole) {
  EXPECT_EQ(parse("[a, f(b, g(c, d)) as e , h(i)]").texts(), (Texts{"a", "f(b, g(c, d)) as e", "h(i)"}));
  EXPECT_EQ(parse("[concat(é, ',)', b), c]").texts(), (Texts{"concat(é, ',)', b)", "c"}));
  EXPECT_EQ(parse("[f(a, b]").texts(), (Texts{"f(a", "b"}));
  const Item values = parse("{x: max(coalesce(a, 0)), y: min(coalesce(b, 0)), n: count(*)}");
  EXPECT_EQ(values.keys(), (Texts{"x", "y", "n"}));
  EXPECT_EQ(values.at("y").text(), "min(coalesce(b, 0))");
}

TEST(PipelineYaml, CommonSlipsGetAHint) {
  EXPECT_TRUE(refuses("a: 1\nselect: [*]\n", {"job.yaml:2", "\"*\""}));
  EXPECT_TRUE(refuses("select: * exclude (id)\n", {"job.yaml:1", "\"*\""}));
  EXPECT_TRUE(refuses("a: 1\nfilter: note = 'to: me'\n", {"job.yaml:2", "`: `"}));
  EXPECT_TRUE(refuses("read: {path: ${input}}\n", {"job.yaml:1", "${name}"}));
  EXPECT_TRUE(refuses("select: [p[1], p[2]]\n", {"job.yaml:1", "quotes"}));
  EXPECT_TRUE(refuses("a: 1\nfilter: \"unit price\" > 3\n", {"job.yaml:2", "other kind of quotes"}));
  EXPECT_TRUE(refuses("filter: !paid and due\n", {"job.yaml:1", "`not`"}));
  EXPECT_TRUE(refused([] { parse("- note = 'to: me'").texts(); }, {"job.yaml:1", "`: `"}));
}

TEST(PipelineYaml, NothingIsDroppedInSilence) {
  EXPECT_TRUE(refuses("a: 1\nb: 2\na: 3\n", {"job.yaml:3", "\"a\"", "job.yaml:1"}));
  EXPECT_TRUE(refuses("a: 1\n---\nb: 2\n", {"one document"}));
}

TEST(PipelineYaml, AliasesWorkUnlessTheyContainThemselves) {
  EXPECT_EQ(parse("a: &key [x, y]\nb: *key\n").at("b").texts(), (Texts{"x", "y"}));
  EXPECT_TRUE(refuses("a: &loop [*loop]\n", {"too deeply"}));
}

TEST(PipelineParams, MayUseEarlierOnes) {
  const std::string file = "params:\n  out: results\n  file: ${out}/a.csv\nvalue: ${file}.gz $${out} $5\n";
  EXPECT_EQ(filled(file).text(), "results/a.csv.gz ${out} $5");
  EXPECT_FALSE(filled(file).from_caller);
  EXPECT_EQ(filled(file, {{"out", "x"}}).text(), "x/a.csv.gz ${out} $5");
  EXPECT_TRUE(filled(file, {{"out", "x"}}).from_caller);
  EXPECT_FALSE(filled("params: {day: 1}\nvalue: logs/${day}\n", {{"day", "2"}}).from_caller);
}

TEST(PipelineParams, AValueIsNeverParsed) {
  EXPECT_EQ(filled("params: {a: 1}\nvalue: ${a}\n", {{"a", "[x, ${a}]\nb: c"}}).texts(), Texts{"[x, ${a}]\nb: c"});
}

TEST(PipelineParams, MistakesAreNamed) {
  EXPECT_TRUE(refused([] { filled("params: {input: a}\nvalue: ${inptu}\n"); }, {":2", "did you mean \"input\""}));
  EXPECT_TRUE(refused([] { filled("params: {input: a}\nvalue: b\n", {{"imput", "c"}}); }, {"did you mean \"input\""}));
  EXPECT_TRUE(refused([] { filled("params:\n  a: ${b}\n  b: 1\nvalue: c\n"); }, {":2", "\"b\""}));
  EXPECT_TRUE(refused([] { filled("params:\n  input:\nvalue: ${input}\n"); }, {":3", "--set input="}));
  EXPECT_TRUE(refused([] { filled("value: ${input\n"); }, {"not closed"}));
}

}  // namespace
}  // namespace graphynx::pipeline
