// A program that has streams, a locale and libraries of its own before it calls a plug-in.
// usage: host LIBRARY FOLDER

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <graphynx/error.hpp>
#include <iostream>
#include <locale>
#include <sstream>

// These stand for other versions of the libraries that graphynx brings.
extern "C" __attribute__((visibility("default"))) void ZSTD_versionNumber() { std::abort(); }  // NOLINT
extern "C" __attribute__((visibility("default"))) void ZSTD_compressBound() { std::abort(); }  // NOLINT
extern "C" __attribute__((visibility("default"))) void ZSTD_createCCtx() { std::abort(); }     // NOLINT

namespace {

struct German : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

using Job = void(const std::filesystem::path&, const std::string&, std::ostream&);

std::string result_of(Job* job, const std::filesystem::path& input, const std::string& expression) {
  std::ostringstream out;
  try {
    job(input, expression, out);
  } catch (const gx::DataError&) {
    out << "DataError";
  } catch (const gx::PipelineError& error) {
    out << "PipelineError" << (error.hint().empty() ? "" : " with a hint");
  }
  out << ' ' << 1234.5;
  return out.str();
}

}  // namespace

int main(int /*count*/, char** arguments) {
  std::locale::global(std::locale(std::locale::classic(), new German));
  const std::filesystem::path input = std::filesystem::path(arguments[2]) / "in.csv";
  std::ofstream(input) << "word,x,at\nalpha,1234.25,1720000000\n";
  const std::pair<const char*, const char*> cases[] = {{"(x * 2.5)::text", "3085.625"},
                                                       {"regexp_replace(word, 'l.h', '-')", "a-a"},
                                                       {"hour(timezone('Asia/Tokyo', to_timestamp(at)))::text", "18"},
                                                       {"year(to_timestamp(at) + interval '1000 days')::text", "2027"},
                                                       {"(word::i32)::text", "DataError"},
                                                       {"wrod", "PipelineError with a hint"}};
  int failures = 0;
  // A plug-in may be closed and opened again.
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      std::cerr << dlerror() << '\n';
      return 1;
    }
    for (const auto& [expression, right] : cases) {
      const std::string result = result_of(reinterpret_cast<Job*>(dlsym(library, "run_job")), input, expression);
      if (result == std::string(right) + " 1.234,5") continue;
      std::cerr << expression << " gave " << result << '\n';
      ++failures;
    }
    dlclose(library);
  }
  return failures;
}
