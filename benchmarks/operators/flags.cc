#include "benchmarks/operators/flags.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <string>

namespace netparity::bench {
namespace {

// As in "a-c,m".
bool IsInRange(const std::string& name, const std::string& ranges) {
  const int letter = std::tolower(static_cast<unsigned char>(name[0]));
  const auto at = [&](size_t i) { return std::tolower(static_cast<unsigned char>(ranges[i])); };
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (at(i) == letter ||
        (i + 2 < ranges.size() && ranges[i + 1] == '-' && at(i) <= letter && letter <= at(i + 2)))
      return true;
  }
  return false;
}

std::string BothSpellings(std::string name) {
  const std::string with_underscores = name;
  std::ranges::replace(name, '_', '-');
  return name == with_underscores ? name : with_underscores + "," + name;
}

}  // namespace

bool OperatorFlags::Selects(const OperatorTest& test) const {
  const std::string& op = test.definition->name;
  if (!test_name.empty()) return test.name == test_name;
  return (tag == "all" || tag == test.config->tag) &&
         (operators.empty() || std::ranges::count(operators, op) > 0) &&
         (operator_range.empty() || IsInRange(op, operator_range)) &&
         (device.empty() || device == test.config->Device()) &&
         (!forward_only || test.wanted.empty());
}

std::optional<int> ParseFlags(int argc, char** argv, OperatorFlags& flags) {
  CLI::App app("Checks and then times single operators, on LibTorch and on our backend.",
               "operators");
  app.option_defaults()->always_capture_default();
  const auto option = [&](const char* name, auto& value, const char* help) {
    return app.add_option(BothSpellings(name), value, help);
  };
  const auto flag = [&](const char* name, bool& value) {
    app.add_flag(BothSpellings(name), value);
  };
  option("--tag_filter", flags.tag, "short, long or all");
  option("--operators", flags.operators, "Names, with commas between them")->delimiter(',');
  option("--operator_range", flags.operator_range, "First letters, as in a-c");
  option("--test_name", flags.test_name, "One test, whatever its tag");
  option("--device", flags.device, "By default both")->check(CLI::IsMember({"cpu", "cuda"}));
  option("--framework", flags.frameworks, "Backends, with commas between them")
      ->delimiter(',')
      ->check(CLI::IsMember({"PyTorch", "netparity"}));
  flag("--forward_only", flags.forward_only);
  flag("--list_ops", flags.list_ops);
  flag("--list_tests", flags.list_tests);
  option("--iterations", flags.iterations, "By default as many as fill the least time")
      ->check(CLI::PositiveNumber);
  option("--warmup_iterations", flags.warmup_iterations, "Before each run")
      ->check(CLI::NonNegativeNumber);
  option("--num_runs", flags.runs, "The runs of all tests are interleaved")
      ->check(CLI::PositiveNumber);
  option("--min_time_per_test", flags.min_seconds, "In seconds")->check(CLI::NonNegativeNumber);
  app.add_option(BothSpellings("--omp_num_threads") + "," + BothSpellings("--mkl_num_threads"),
                 flags.threads, "All libraries share one pool")
      ->check(CLI::Range(1, 1024))
      ->take_last();
  option("--json", flags.json, "Write Google Benchmark's JSON to this file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace netparity::bench
