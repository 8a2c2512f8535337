#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "benchmarks/common/cuda.h"
#include "benchmarks/operators/flags.h"
#include "benchmarks/operators/printer.h"
#include "benchmarks/operators/subject.h"
#include "graph/error.h"

namespace netparity::bench {
namespace {

// Google Benchmark calls a test several times in a row, to find its number of iterations.
class LastSubject {
 public:
  const Subject& Get(const OperatorTest& test, std::string_view framework) {
    if (!subject_ || key_ != std::pair(&test, framework)) {
      subject_.reset();
      subject_ = std::make_unique<Subject>(test, framework);
      key_ = {&test, framework};
    }
    return *subject_;
  }

 private:
  std::pair<const OperatorTest*, std::string_view> key_;
  std::unique_ptr<Subject> subject_;
};

void Time(benchmark::State& state, const OperatorTest& test, std::string_view framework, int warmup,
          LastSubject& last) {
  if (test.config->Device() == "cuda" && CudaObstacle()) {
    state.SkipWithMessage(CudaObstacle().value());
    return;
  }
  try {
    const Subject& subject = last.Get(test, framework);
    for (int i = 0; i < warmup; ++i) subject.Run();
    while (state.KeepRunning()) subject.Run();
    constexpr auto kRate = benchmark::Counter::kIsIterationInvariantRate;
    state.counters["bytes_per_second"] = {subject.bytes(), kRate};
    if (subject.flops() > 0) state.counters["flops_per_second"] = {subject.flops(), kRate};
  } catch (const Error& error) {
    state.SkipWithError(error.what());
  }
}

void List(const std::vector<OperatorTest>& tests, bool operators_only) {
  fmt::print("# List of {}:\n", operators_only ? "Operators to run" : "tests");
  std::string last;
  for (const OperatorTest& test : tests) {
    const std::string& name = operators_only ? test.definition->name : test.name;
    if (name != std::exchange(last, name)) fmt::print("# {}\n", name);
  }
}

void InitializeLibrary(const OperatorFlags& flags) {
  // The library keeps a pointer to the first.
  static std::vector<std::string> words;
  words = {"operators", fmt::format("--benchmark_enable_random_interleaving={}", flags.runs > 1)};
  // `bazel run` starts us among the runfiles.
  const char* caller = std::getenv("BUILD_WORKING_DIRECTORY");
  if (flags.json)
    words.push_back(
        "--benchmark_out=" +
        (std::filesystem::path(caller != nullptr ? caller : "") / *flags.json).string());
  std::vector<char*> arguments;
  std::ranges::transform(words, std::back_inserter(arguments),
                         [](std::string& word) { return word.data(); });
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
}

int Run(const OperatorFlags& flags) {
  const std::vector<OperatorTest> tests = AllOperatorTests();
  if (flags.list_ops || flags.list_tests) {
    List(tests, flags.list_ops);
    return 0;
  }
  SetThreadCount(flags.threads.value_or(ThreadCount()));
  Printer printer(flags.tag);
  LastSubject last;
  for (const OperatorTest& test : tests) {
    for (const std::string& framework : flags.frameworks) {
      if (!flags.Selects(test) || (framework == kOurFramework && test.config->Device() != "cpu"))
        continue;
      auto* added = benchmark::RegisterBenchmark(
          printer.Expect(test, framework), [&](benchmark::State& state) {
            Time(state, test, framework, flags.warmup_iterations, last);
          });
      added->Unit(benchmark::kMicrosecond)->UseRealTime()->Repetitions(flags.runs);
      flags.iterations ? added->Iterations(*flags.iterations)
                       : added->MinTime(std::max(flags.min_seconds, 0.01));
    }
  }
  Require(std::ranges::any_of(tests, [&](const OperatorTest& test) { return flags.Selects(test); }),
          "no test fits these filters; see --list_tests");
  InitializeLibrary(flags);
  benchmark::RunSpecifiedBenchmarks(&printer);
  return printer.any_wrong() ? 1 : 0;
}

}  // namespace
}  // namespace netparity::bench

int main(int argc, char** argv) {
  try {
    netparity::bench::OperatorFlags flags;
    if (const std::optional<int> status = ParseFlags(argc, argv, flags)) return *status;
    return netparity::bench::Run(flags);
  } catch (const std::exception& error) {
    std::cerr << "operators: " << error.what() << '\n';
    return 2;
  }
}
