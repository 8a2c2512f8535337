#include "runtime/tuning/tuning.h"

#include <omp.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "formats/file.h"
#include "graph/builder.h"
#include "graph/error.h"
#include "graph/testing/matchers.h"
#include "kernels/libtorch/evaluate_op.h"
#include "runtime/tuning/tuning_file.h"

namespace netparity::test {

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class ChoosingTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "without AVX2 there is only one choice";
    Builder b(model);
    const Value x = model.AddInput("x", inputs.at("x").type());
    const Value sparse = b.Emit(Unary{UnaryKind::kRelu}, {x});
    model.AddOutput("y", b.Emit(Linear{}, {sparse, b.Filled({DType::kF32, {32, 64}}, 1)}));
  }

  std::string KernelUnder(const Tuning& tuning) {
    options.kernels.choose = ChooseFastest(tuning);
    return Compile(model, options)->schedule.steps.back().kernel.name;
  }

  Graph model;
  NamedTensors inputs = {{"x", Tensor::Filled({DType::kF32, {1, 64}}, 1)}};
  CompileOptions options = {.rewrite = {.backend = "onednn"}};
};

TEST_F(ChoosingTest, MeasuresEveryChoiceOfWhatIsNotKnown) {
  Tuning tuning = MeasureChoices(model, options, inputs, {});
  ASSERT_EQ(tuning.size(), 1);
  EXPECT_EQ(tuning.begin()->first, "Linear {has_bias=false} of f32[1,64], f32[32,64] in ab");
  EXPECT_THAT(tuning.begin()->second, ElementsAre(testing::Key("direct"), testing::Key("onednn"),
                                                  testing::Key("sparse_row")));
  EXPECT_THAT(MeasureChoices(model, options, inputs, tuning), IsEmpty());
  tuning.begin()->second.erase("direct");
  EXPECT_EQ(MeasureChoices(model, options, inputs, tuning).size(), 1);
}

TEST_F(ChoosingTest, LeavesTheRuleOnlyForAClearGain) {
  const auto with_direct_at = [](double milliseconds) {
    return Tuning{{"Linear {has_bias=false} of f32[1,64], f32[32,64] in ab",
                   {{"direct", milliseconds}, {"onednn", 2}, {"sparse_row", 1}}}};
  };
  EXPECT_THAT(KernelUnder({}), HasSubstr("sparse_row"));
  EXPECT_THAT(KernelUnder(with_direct_at(0.99)), HasSubstr("sparse_row"));
  EXPECT_THAT(KernelUnder(with_direct_at(0.9)), HasSubstr("direct"));
}

class TuningFileTest : public testing::Test {
 protected:
  TuningFile Open() const { return {path, FindBackend("onednn")}; }

  void Replace(const std::string& from, const std::string& to) const {
    std::string text = ReadFile(path);
    WriteFile(path, text.replace(text.find(from), from.size(), to));
  }

  std::filesystem::path path = ScratchFolder() / "new" / "tuning.json";
  Tuning first = {{"a", {{"direct", 1.5}}}};
  Tuning second = {{"b", {{"direct", 2}}}};
};

TEST_F(TuningFileTest, ReadsVersion1) {
  const Backend& backend = FindBackend("onednn");
  WriteFile(
      path,
      fmt::format(
          R"({{"format": "netparity tuning", "version": 1, "machines": {{"{}; onednn; {}; {} threads":
      {{"kernels": "{}", "milliseconds": {{"a": {{"direct": 1.5}}}}}}}}}})",
          ProcessorName(), backend.InstructionSet(), ThreadCount(), backend.KernelVersion()));
  EXPECT_EQ(Open().tuning(), first);
  EXPECT_THAT(Open().notes(), IsEmpty());
}

TEST_F(TuningFileTest, KeepsWhatOthersAddMeanwhile) {
  {
    std::vector<std::jthread> writers;
    writers.reserve(8);
    for (int i = 0; i < 8; ++i)
      writers.emplace_back(
          [file = Open(), i]() mutable { file.Add({{std::to_string(i), {{"direct", 1}}}}); });
  }
  EXPECT_EQ(Open().tuning().size(), 8);
}

TEST_F(TuningFileTest, KeepsTheTimesOfBothPrecisions) {
  Open().Add(first);
  TuningFile file = Open();
  file.Add({{"a", {{"direct_bf16", 1}}}});
  const Tuning both = {{"a", {{"direct", 1.5}, {"direct_bf16", 1}}}};
  EXPECT_EQ(file.tuning(), both);
  EXPECT_EQ(Open().tuning(), both);
}

TEST_F(TuningFileTest, KeepsButDoesNotUseAnotherProcessorsTimes) {
  Open().Add(first);
  Replace(ProcessorName(), "another");
  Open().Add(second);
  EXPECT_EQ(Open().tuning(), second);
  EXPECT_THAT(ReadFile(path), HasSubstr("another"));
}

TEST_F(TuningFileTest, GoesByTheThreadsThatAreGranted) {
  const int threads = std::max(ThreadCount(), 2);
  SetThreadCount(threads);
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  Open().Add(first);
  omp_set_max_active_levels(levels);
  EXPECT_THAT(Open().tuning(), IsEmpty());
  SetThreadCount(1);
  EXPECT_EQ(Open().tuning(), first);
  SetThreadCount(threads);
}

TEST_F(TuningFileTest, ReplacesStaleTimes) {
  Open().Add(first);
  Replace("oneDNN ", "oneDNN 0");
  EXPECT_THAT(Open().tuning(), IsEmpty());
  EXPECT_THAT(Open().notes(), ElementsAre(HasSubstr("other kernels")));
  Open().Add(second);
  EXPECT_EQ(Open().tuning(), second);
}

TEST_F(TuningFileTest, TheSameOneDnnDoesNotVouchForOurOwnKernels) {
  Open().Add(first);
  const Backend& backend = FindBackend("onednn");
  Replace(backend.KernelVersion(), backend.Description());
  EXPECT_THAT(Open().tuning(), IsEmpty());
}

TEST_F(TuningFileTest, IgnoresAndSparesWhatItCannotRead) {
  for (const auto& [from, to] : {std::pair("{", "["),
                                 {"1.5", "\"fast\""},
                                 {"\"version\": 1", "\"version\": 2"},
                                 {"netparity tuning", "mine"},
                                 {"kernels", "k"}}) {
    std::filesystem::remove(path);
    Open().Add(first);
    Replace(from, to);
    const std::string before = ReadFile(path);
    TuningFile file = Open();
    EXPECT_THAT(file.notes(),
                ElementsAre(testing::AllOf(HasSubstr(path.string()), HasSubstr("ignored"))));
    file.Add(second);
    EXPECT_EQ(file.tuning(), second);
    EXPECT_EQ(ReadFile(path), before);
  }
}

}  // namespace

}  // namespace netparity::test
