#include "rewrite/netdef/transformer.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "formats/caffe2/import.h"
#include "formats/caffe2/wire.pb.h"
#include "graph/error.h"
#include "graph/testing/matchers.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::caffe2 {
namespace {

using test::FailsWith;
using testing::ElementsAre;

// Each entry is "Type in,in>out,out", with any further fields of the operator after a second space.
Net NetOf(const std::vector<std::string>& ops, const std::string& outputs) {
  const auto list = [](const std::string& names) {
    return "[\"" + absl::StrReplaceAll(names, {{",", "\",\""}}) + "\"]";
  };
  std::string text = "external_output: " + list(outputs);
  for (const std::string& op : ops) {
    const std::vector<std::string> parts =
        absl::StrSplit(op + " ", absl::MaxSplits(absl::ByAnyChar(" >"), 3));
    text += fmt::format(R"( op {{ type: "{}" input: {} output: {} {} }})", parts[0], list(parts[1]),
                        list(parts[2]), parts[3]);
  }
  return Net::Parse(text);
}

std::vector<std::string> After(const std::vector<std::string>& passes,
                               const std::vector<std::string>& ops, const std::string& outputs) {
  NetPair nets = {NetOf(ops, outputs)};
  for (const std::string& pass : passes) nets = Transform(pass, nets);
  std::vector<std::string> lines;
  for (const wire::OperatorDef& op : nets.predict.proto().op()) {
    lines.push_back(fmt::format("{}{} {}>{}", op.type(), op.engine() == "NNPACK" ? "*" : "",
                                fmt::join(op.input(), ","), fmt::join(op.output(), ",")));
  }
  return lines;
}

TEST(TransformerTest, AnUnknownNameComesWithTheNearest) {
  EXPECT_THAT([] { After({"fuseconvbn"}, {"Relu x>y"}, "y"); },
              FailsWith("Transformation fuseconvbn not found; the nearest are FuseConvBN"));
}

TEST(RewriteForMkldnnTest, GivesCaffe2sOwnNetsAndMovesTheInitNet) {
  for (const std::string model : {"simple_fc", "double_matmul", "simple_relu", "simple_mlp",
                                  "simple_cnn", "alexnet", "simple_resnet", "complex_resnet"}) {
    const std::string folder = "models/testdata/" + model;
    const NetPair nets = Transform("RewriteForMKLDNN", {Net::Read(folder + "/predict_net.pbtxt"),
                                                        Net::Read(folder + "/init_net.pbtxt")});
    EXPECT_EQ(nets.predict.Text(), Net::Read(folder + "/rewritten.pbtxt").Text()) << model;
    for (const wire::OperatorDef& fill : nets.init->proto().op())
      EXPECT_EQ(fill.device_option().device_type(), 2);
    EXPECT_EQ(Transform("RewriteForMKLDNN", nets).predict.Text(), nets.predict.Text());
  }
}

std::vector<std::string> Placed(const std::vector<std::string>& ops, const std::string& outputs) {
  return After({"RewriteForMKLDNN"}, ops, outputs);
}

TEST(RewriteForMkldnnTest, CopiesEachInputOnceAndEachOutputOnce) {
  EXPECT_THAT(Placed({"Sum a,a,b>t", "Mul t,a>y"}, "y,y"),
              ElementsAre("CopyCPUToMKL a>a__MKL__", "CopyCPUToMKL b>b__MKL__",
                          "Sum a__MKL__,a__MKL__,b__MKL__>t", "Mul t,a__MKL__>y__MKL__",
                          "CopyMKLToCPU y__MKL__>y"));
}

TEST(RewriteForMkldnnTest, NamesCannotCollide) {
  EXPECT_THAT(Placed({"Relu x>x__MKL__", "Sub x,x__MKL__>y"}, "y"),
              ElementsAre("CopyCPUToMKL x>x__MKL__2", "Relu x__MKL__2>x__MKL__",
                          "Sub x__MKL__2,x__MKL__>y__MKL__", "CopyMKLToCPU y__MKL__>y"));
}

TEST(RewriteForMkldnnTest, AnUnknownOperatorStaysOnTheCpu) {
  EXPECT_THAT(Placed({"Relu x>a", "Odd a>b", "Relu b>y"}, "y,b"),
              ElementsAre("CopyCPUToMKL x>x__MKL__", "Relu x__MKL__>a", "CopyMKLToCPU a>a__CPU__",
                          "Odd a__CPU__>b", "CopyCPUToMKL b>b__MKL__", "Relu b__MKL__>y__MKL__",
                          "CopyMKLToCPU y__MKL__>y"));
}

TEST(RewriteForMkldnnTest, ARunningMeanThatIsAnOutputStaysInPlace) {
  EXPECT_THAT(Placed({"SpatialBN x,s,b,m,v>y,m,v,sm,sv"}, "m"),
              testing::Contains("SpatialBN x__MKL__,s,b,m__MKL__,v>y,m__MKL__,v,sm,sv"));
}

TEST(RewriteForMkldnnTest, AnOutputThatNothingProducesIsAnError) {
  EXPECT_THAT([] { Placed({"Relu x>y"}, "z"); }, FailsWith("nothing produces the output z"));
}

TEST(RewriteForMkldnnTest, DropoutKeepsItsMask) {
  const Net net = NetOf({R"(Dropout x>y arg { name: "is_test" i: 0 })"}, "y");
  const auto run = [](const Net& predict) {
    const NamedTensors inputs = {{"x", Tensor::Filled({DType::kF32, {64}}, 1)},
                                 {"dropout_seed", Tensor::Of<int64_t>({}, {1})}};
    return Evaluate(ImportModel(predict, {}, {.input_shapes = {{"x", {64}}}}).graph, inputs);
  };
  EXPECT_EQ(run(Transform("RewriteForMKLDNN", {net}).predict), run(net));
}

TEST(ImportTest, ABlobOnTheWrongDeviceIsAnError) {
  const std::string mkl = " device_option { device_type: 2 }";
  const auto import = [](const Net& net) { ImportModel(net, {}, {.input_shapes = {{"x", {2}}}}); };
  EXPECT_THAT([&] { import(NetOf({"CopyCPUToMKL x>m" + mkl, "Sum m,x>y" + mkl}, "y")); },
              FailsWith("reads x from the CPU without a copy"));
  EXPECT_THAT([&] { import(NetOf({"CopyCPUToMKL x>m" + mkl, "Relu m>y" + mkl}, "y")); },
              FailsWith("y is left on the MKL device"));
}

TEST(DeadCodeElimTest, FollowsOverwrittenNamesAndKeepsUpdates) {
  EXPECT_THAT(
      After({"DeadCodeElim"},
            {"Tanh x>t", "Relu x>t", "Relu t>u", "Sum state,t>state", "Sigmoid t>y", "Relu y>z"},
            "y"),
      ElementsAre("Relu x>t", "Sum state,t>state", "Sigmoid t>y"));
}

const std::string kConv = R"( arg { name: "order" s: "NCHW" } arg { name: "kernel" i: 3 })";

TEST(AddNnpackTest, TakesOnlyWhatNnpackCanRun) {
  EXPECT_THAT(After({"AddNNPACK"},
                    {"Conv x,w,b>a" + kConv, "Conv x,w>no_bias" + kConv,
                     R"(Conv x,w,b>no_order arg { name: "kernel" i: 3 })",
                     "Conv x,w,b>strided" + kConv +
                         R"(arg { name: "stride_h" i: 1 } arg { name: "stride_w" i: 2 })",
                     "Conv x,w,b>row" + kConv + R"(arg { name: "kernels" ints: [1, 3] })"},
                    "a"),
              ElementsAre("Conv* x,w,b>a", "Conv x,w>no_bias", "Conv x,w,b>no_order",
                          "Conv x,w,b>strided", "Conv x,w,b>row"));
}

TEST(FuseNnpackConvReluTest, NamesTheResultSafely) {
  const std::vector<std::string> passes = {"AddNNPACK", "FuseNNPACKConvRelu"};
  const std::string conv = "Conv x,w,b>c" + kConv;
  EXPECT_THAT(After(passes, {conv, "Relu c>c"}, "c"), ElementsAre("Conv* x,w,b>c"));
  EXPECT_THAT(After(passes, {conv, "Relu c>x", "Tanh x>y"}, "y"),
              ElementsAre("Conv* x,w,b>x_fusion_fix", "Tanh x_fusion_fix>y"));
  EXPECT_THAT(After(passes, {conv, "Tanh r>t", "Relu c>r", "Sum r,t>y"}, "y"),
              ElementsAre("Conv* x,w,b>r_fusion_fix", "Tanh r>t", "Sum r_fusion_fix,t>y"));
  EXPECT_THAT(After(passes, {conv, "Relu c>y"}, "y,c"), testing::SizeIs(2));
  EXPECT_THAT(After(passes, {conv, "Relu c>r", "Sum c,r>y"}, "y"), testing::SizeIs(3));
}

}  // namespace
}  // namespace netparity::caffe2
