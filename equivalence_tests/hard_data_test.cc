// Long sums of data that is not centred on 0, where float32 loses most, at the verdict's bounds.

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "check/check.h"
#include "equivalence_tests/harness.h"
#include "graph/error.h"
#include "graph/testing/flags.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

struct Distribution {
  std::string name;
  ValueRange range;
  // What lies below it is raised to it, as by a Relu.
  float floor;
  // Whether the reference, which rounds a mean to float32, can take that away closely enough.
  bool is_near_zero;
};

const std::vector<Distribution> kDistributions = {
    {"one_sided", {-2, 2}, 0, true},
    {"flat", {0, 0}, 0.7F, true},
    {"offset", {999, 1001}, 0, false},
};

struct Subject {
  std::string name;
  // Graph text that computes y. Inputs named x are of the distribution, and others lie in
  // [0.5, 1.5].
  std::string text;
  // Or a normalisation. These keep six digits at any length; other kernels only their own bound.
  bool is_average = true;
};

std::string Of(const std::string& shape, const std::string& node) {
  return fmt::format("x = Input f32{} {}", shape, node);
}

// Through a transpose, so that it reaches the kernel with its channels innermost.
std::string OfPixels(const Shape& s, const std::string& node) {
  return fmt::format("x0 = Input f32{} x = Transpose(x0) {{order=[0,3,1,2]}} {}",
                     ToString(Ints{s[0], s[2], s[3], s[1]}), node);
}

std::string Scaled(int channels, const std::string& node) {
  return fmt::format("s = Input f32[{0}] b = Input f32[{0}] {1}", channels, node);
}

std::vector<Subject> Subjects() {
  const std::string instance = Scaled(3, "y = GroupNorm(x, s, b) {groups=3}");
  const std::string group = Scaled(20, "y = GroupNorm(x, s, b) {groups=2}");
  const std::string batch = Scaled(3, "y, mean, variance = BatchNormTraining(x, s, b)");
  const std::string global = "y = Pool(x) {kind=average, kernel=[512,512]}";
  return {
      {"instance_norm", Of("[2,3,224,224]", instance)},
      {"instance_norm_of_pixels", OfPixels({2, 3, 224, 224}, instance)},
      {"group_norm", Of("[1,20,181,183]", group)},
      {"group_norm_of_pixels", OfPixels({1, 20, 181, 183}, group)},
      {"layer_norm", Of("[3,65539]", Scaled(65539, "y = LayerNorm(x, s, b)"))},
      {"batch_norm", Of("[4,3,224,224]", batch)},
      {"batch_norm_of_pixels", OfPixels({4, 3, 224, 224}, batch)},
      {"lrn", Of("[1,600,2,2]", "y = Lrn(x) {size=511, alpha=20, beta=0.75}")},
      {"softmax", Of("[3,65539]", "y = Softmax(x) {axis=1}")},
      {"softmax_of_columns", Of("[20001,19]", "y = Softmax(x)")},
      {"log_softmax", Of("[20001,19]", "y = Softmax(x) {log=true}")},
      {"global_average", Of("[1,3,512,512]", global)},
      {"global_average_of_pixels", OfPixels({1, 3, 512, 512}, global)},
      {"average", Of("[1,19,200,200]",
                     "y = Pool(x) {kind=average, kernel=[99,99], "
                     "strides=[50,50], pads_begin=[9,9], pads_end=[9,9]}")},
      {"dilated_average",
       Of("[1,2,100000]", "y = Pool(x) {kind=average, kernel=[49999], dilations=[2]}")},
      {"mean", Of("[2,1000003]", "y = Reduce(x) {kind=mean, axes=[1]}")},
      {"mean_of_columns", Of("[100003,19]", "y = Reduce(x) {kind=mean, axes=[0]}")},
      {"mean_of_scattered_axes", Of("[20001,3,5]", "y = Reduce(x) {kind=mean, axes=[0,2]}")},
      {"sum", Of("[300,300,3]", "y = Reduce(x) {axes=[0,1]}")},
      {"running_sum", Of("[2,100003]", "y = CumSum(x) {axis=1}")},
      {"product", Of("[33,30001]", "w = Input f32[30001,35] y = MatMul(x, w)"), false},
      {"fused_convolution",
       Of("[2,1600,5,4]",
          "w = Input f32[19,1600,3,3] b = Input f32[19] y = Conv(x, w, b) {has_bias=true, "
          "pads_begin=[1,1], pads_end=[1,1], post_ops=[Unary{kind=relu}]}"),
       false},
      {"convolution", Of("[1,2048,9,9]", "w = Input f32[32,2048,3,3] y = Conv(x, w)"), false},
      {"attention", Of("[1,20001,32]",
                       "q = Input f32[1,33,4] k = Input f32[1,4,20001] s = Input f32[] "
                       "y = Attention(q, k, x, s)")},
  };
}

NamedTensors Draw(const Graph& graph, const Distribution& distribution) {
  NamedTensors inputs;
  for (const Value input : graph.inputs()) {
    const bool is_data = input.name().starts_with('x');
    Tensor value = RandomTensor(input.type(), is_data ? distribution.range : ValueRange{0.5, 1.5},
                                Flags().seed + inputs.size());
    for (float& element : value.mutable_values<float>())
      element = std::max(element, is_data ? distribution.floor : 0);
    inputs.emplace(input.name(), value);
  }
  return inputs;
}

class HardDataTest : public BackendTest,
                     public testing::WithParamInterface<std::tuple<Subject, Distribution>> {};

TEST_P(HardDataTest, KeepsItsDigits) {
  const auto& [subject, distribution] = GetParam();
  SCOPED_TRACE(fmt::format("replay with --test_arg=--seed={}", Flags().seed));
  const Graph graph = ParseGraph(subject.text + " return y");
  const auto plan = Compile(graph, PlacedOnly());
  EXPECT_EQ(FindWorkElsewhere(*plan), std::nullopt);
  const CheckResult result =
      Check(graph, plan, {.inputs = {.given = Draw(graph, distribution)}, .most_runs = 1});
  EXPECT_FALSE(result.blame) << fmt::format("{}", fmt::join(result.reasons, "; "));
  if (!subject.is_average) return;
  EXPECT_TRUE(result.outputs.at(0).comparison.agrees());
  if (distribution.is_near_zero || !TestingTheReference()) {
    EXPECT_LT(result.outputs[0].errors.relative_error(), 1e-6);
  }
}

class LargeDataTest : public BackendTest {};

TEST_F(LargeDataTest, LrnDoesNotOverflowBeforeItsResult) {
  const Graph graph =
      ParseGraph("x = Input f32[2,24,3,5] y = Lrn(x) {size=3, alpha=0.1, beta=0.75} return y");
  const CheckResult result = Check(graph, Compile(graph, PlacedOnly()),
                                   {.inputs = {.ranges = {{"x", {1e7, 1e8}}}}, .most_runs = 1});
  EXPECT_FALSE(result.blame) << fmt::format("{}", fmt::join(result.reasons, "; "));
}

TEST_F(LargeDataTest, SoftplusOfLargeNegativeValuesIsNearlyZero) {
  const Graph graph = ParseGraph("x = Input f32[9,300] y = Unary(x) {kind=softplus} return y");
  const CheckResult result = Check(graph, Compile(graph, PlacedOnly()),
                                   {.inputs = {.ranges = {{"x", {-80, 0}}}}, .most_runs = 1});
  EXPECT_FALSE(result.blame) << fmt::format("{}", fmt::join(result.reasons, "; "));
  EXPECT_LT(result.outputs.at(0).errors.largest_error(), 1e-6);
}

INSTANTIATE_TEST_SUITE_P(, HardDataTest,
                         testing::Combine(testing::ValuesIn(Subjects()),
                                          testing::ValuesIn(kDistributions)),
                         [](const auto& instance) {
                           return std::get<0>(instance.param).name + "_" +
                                  std::get<1>(instance.param).name;
                         });

}  // namespace
}  // namespace netparity::test
