
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "graph/op.h"
#include "graph/testing/flags.h"
#include "graph/testing/matchers.h"
#include "runtime/tuning/stopwatch.h"
#include "tools/fuzz/mutator.h"
#include "tools/fuzz/seeds.h"
#include "tools/fuzz/targets.h"

namespace netparity::test {

namespace {

namespace fs = std::filesystem;

constexpr int kSecondsOfAHang = 60;

// Leaves the mutant among the test's outputs.
std::string HowToReplay(const std::string& name, const std::string& bytes) {
  if (const char* outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR"))
    WriteFile(fs::path(outputs) / name, bytes);
  return fmt::format(
      "{}, which is among the outputs; replay with --test_arg=--seed={} --test_arg=--effort={}",
      name, Flags().seed, Flags().effort);
}

std::string Mutant(std::string bytes, Random& random) {
  do {
    bytes = fuzz::Mutated(bytes, random);
  } while (random.Word() % 3 == 0);
  return bytes;
}

class ReaderTest : public testing::TestWithParam<fuzz::Target> {};

TEST_P(ReaderTest, AcceptsOrRefusesEveryMutant) {
  const std::vector<std::string> seeds = GetParam().seeds();
  ASSERT_FALSE(seeds.empty());
  std::map<bool, int> counts;
  for (int index = 0; index < 1000 * Flags().effort; ++index) {
    Random random(Flags().seed, index);
    const std::string bytes = Mutant(seeds[random.Word() % seeds.size()], random);
    try {
      ++counts[fuzz::Accepts(GetParam(), bytes)];
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << " in "
                    << HowToReplay(fmt::format("{}-{}", GetParam().name, index), bytes);
    }
  }
  EXPECT_GT(counts[true], 20) << "the mutants get nowhere";
  EXPECT_GT(counts[false], 20) << "the mutants are too mild";
}

INSTANTIATE_TEST_SUITE_P(, ReaderTest,
                         testing::ValuesIn(fuzz::Targets().begin(), fuzz::Targets().end()),
                         [](const auto& instance) { return std::string(instance.param.name); });

TEST(SeedsTest, TheTextsHaveEveryOperator) {
  const std::vector<std::string> seeds = fuzz::TextSeeds();
  for (const Op& op : AllOps()) {
    const std::string_view after = IsOneOf<Input, Constant>(op) ? " " : "(";
    const std::string node = fmt::format("= {}{}", OpName(op), after);
    const auto has_it = [&](const std::string& seed) {
      return seed.find(node) != std::string::npos;
    };
    EXPECT_TRUE(std::ranges::any_of(seeds, has_it)) << OpName(op);
  }
}

// The real command, with its default limits, on a case in which one file is damaged.
TEST(CommandTest, NeverCrashesHangsOrBlamesABackend) {
  std::set<fs::path> found;
  for (const fs::path& path : fs::recursive_directory_iterator("equivalence_tests/testdata")) {
    if (path.extension() == ".onnx" || path.extension() == ".pb" || path.extension() == ".pbtxt")
      found.insert(path);
  }
  const std::vector files(found.begin(), found.end());
  const fs::path folder = ScratchFolder() / "case";
  std::map<int, int> statuses;
  double longest = 0;
  for (int index = 0; index < 40 * Flags().effort; ++index) {
    Random random(Flags().seed, index);
    const fs::path& file = files[random.Word() % files.size()];
    const std::string bytes = Mutant(ReadFile(file), random);
    fs::remove_all(folder);
    fs::copy(file.parent_path(), folder, fs::copy_options::recursive);
    WriteFile(folder / file.filename(), bytes);
    const std::string command =
        fmt::format("cd '{}' && XML_OUTPUT_FILE= timeout {} '{}' check {} {} >log 2>&1",
                    folder.string(), kSecondsOfAHang, fs::absolute("tools/netparity").string(),
                    file.extension() == ".pbtxt" ? "predict_net.pbtxt" : ".",
                    fs::exists(folder / "inputs") ? "--inputs inputs" : "");
    int status = 0;
    const double milliseconds = Milliseconds([&] {
      const int raw = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
      status = WIFEXITED(raw) ? WEXITSTATUS(raw) : INT_MAX;
    });
    longest = std::max(longest, milliseconds);
    ++statuses[status];
    EXPECT_LE(status, 3) << ReadFile(folder / "log") << file << " as "
                         << HowToReplay(fmt::format("file-{}", index), bytes);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  std::cout << "exit statuses " << testing::PrintToString(statuses) << ", at most "
            << usage.ru_maxrss / 1024 << " MB and " << longest << " ms\n";
  EXPECT_GT(statuses[0], 0);
  EXPECT_GT(statuses[2], 0);
}

}  // namespace

}  // namespace netparity::test
