// Values are pinned by the golden cases in equivalence_tests. These are the other rules.

#include "formats/caffe2/import.h"

#include "graph/testing/matchers.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::test {
namespace {

using caffe2::Net;

Model Import(const std::string& text, const Shape& shape = {1, 2, 4, 4}) {
  return caffe2::ImportModel(Net::Parse(text, "net.pbtxt"), {}, {.input_shapes = {{"x", shape}}});
}

auto Importing(const std::string& text) {
  return [text] { Import(text); };
}

std::string Pool(const std::string& arguments) {
  return R"(op { type: "MaxPool" input: "x" output: "y" )" + arguments + " }";
}

TEST(Caffe2Test, ListsAllUnknownOperatorsAtOnce) {
  EXPECT_THAT(
      Importing(R"(op { type: "Foo" } op { type: "Bar" } op { type: "Foo" })"),
      FailsWith("net.pbtxt: unsupported operators: Bar (1), Foo (2)", ErrorKind::kUnsupported));
}

TEST(Caffe2Test, AnOutputThatNothingProducesIsAnError) {
  const std::string dropout =
      R"(op { type: "Dropout" input: "x" output: "y" output: "mask" arg { name: "is_test" i: 1 } })";
  EXPECT_THAT(Importing(dropout + R"(external_output: "z")"),
              FailsWith("nothing produces the output z"));
  EXPECT_THAT(Importing(dropout + R"(external_output: "mask")"),
              FailsWith("nothing produces the output mask"));
}

TEST(Caffe2Test, SaysHowToGiveAMissingInput) {
  EXPECT_THAT(Importing(R"(op { type: "Relu" input: "data" output: "y" })"),
              FailsWith("--input-shapes data:["));
}

TEST(Caffe2Test, EnforcesTheRulesOfArguments) {
  const std::string kernel = R"(arg { name: "kernel" i: 2 })";
  EXPECT_THAT(Importing(Pool("")), FailsWith("node y (MaxPool): the argument kernel is missing"));
  EXPECT_THAT(Importing(Pool(R"(arg { name: "kernel_h" i: 2 })")), FailsWith("kernel is missing"));
  EXPECT_THAT(Importing(Pool(R"(arg { name: "kernel" f: 2 })")), FailsWith("in the field i"));
  EXPECT_THAT(Importing(Pool(kernel + R"(arg { name: "kernel" i: 3 })")),
              FailsWith("two different values"));
  EXPECT_THAT(Importing(Pool(kernel + R"(arg { name: "pad" i: 2 })")),
              FailsWith("smaller than the kernel"));
  EXPECT_THAT(Importing(Pool(kernel + R"(arg { name: "stride" i: 0 })")),
              FailsWith("strides [0,0]"));
  EXPECT_THAT(
      Importing(Pool(kernel + R"(arg { name: "pad" i: 1 } arg { name: "legacy_pad" i: 2 })")),
      FailsWith("pads cannot be given"));
  EXPECT_NO_THROW(
      Import(Pool(kernel + kernel + R"(arg { name: "use_cudnn" i: 1 } engine: "CUDNN")")));
}

TEST(Caffe2Test, RefusesWhatCaffe2Refuses) {
  EXPECT_THAT(Importing(R"(op { type: "Softmax" input: "x" output: "x" })"),
              FailsWith("overwrite its own input"));
  EXPECT_THAT(Importing(R"(op { type: "Relu" input: "x" output: "y" } external_input: "z")"),
              FailsWith("reads x, which is neither an external input"));
  EXPECT_THAT(Importing(R"(op { type: "Dropout" input: "x" output: "y" })"),
              FailsWith("is_test is missing"));
  EXPECT_THAT(Importing(R"(op { type: "Concat" input: "x" output: "y" })"),
              FailsWith("at least 2 outputs"));
}

TEST(Caffe2Test, EachWriteIsANodeWithItsOwnName) {
  const Model model = Import(R"(op { type: "Relu" input: "x" output: "t" }
                                op { type: "Tanh" input: "t" output: "t" }
                                op { type: "Relu" input: "t" output: "t" name: "last" })");
  std::vector<std::string> sources;
  for (const Node& node : model.graph.nodes()) sources.push_back(node.sources().at(0));
  EXPECT_THAT(sources, testing::ElementsAre("x", "t", "t#2", "last"));
  EXPECT_EQ(model.graph.outputs().at(0).name, "t");
  EXPECT_EQ(model.graph.outputs().at(0).value.producer().sources().at(0), "last");
}

TEST(Caffe2Test, NamingAFilledBlobMakesItAnInput) {
  const Model model =
      caffe2::ImportModel(Net::Parse(R"(op { type: "Relu" input: "x" output: "y" })"),
                          {{"x", Tensor::Of({1}, {0.0F})}}, {.input_shapes = {{"x", {5}}}});
  EXPECT_EQ(model.graph.inputs().at(0).shape(), Shape{5});
}

TEST(Caffe2Test, AxisStrNamesALetterOfTheOrder) {
  const Model model = Import(R"(
    op { type: "GivenTensorFill" output: "v" arg { name: "shape" ints: 2 } arg { name: "values" floats: [1, 2] } }
    op { type: "Add" input: ["x", "v"] output: "y" arg { name: "broadcast" i: 1 } arg { name: "axis_str" s: "C" } })",
                             {1, 2, 1, 2});
  EXPECT_EQ(Evaluate(model.graph, {{"x", Tensor::Filled({DType::kF32, {1, 2, 1, 2}}, 0)}}).at("y"),
            Tensor::Of<float>({1, 2, 1, 2}, {1, 1, 2, 2}));
}

TEST(Caffe2Test, GivenFillsOfEveryType) {
  const NamedTensors blobs = caffe2::RunFills(Net::Parse(R"(
    op { type: "GivenTensorInt16Fill" output: "a" arg { name: "values" ints: -7 } }
    op { type: "GivenTensorInt64Fill" output: "b" arg { name: "values" ints: 9007199254740993 } }
    op { type: "GivenTensorDoubleFill" output: "c" arg { name: "values" floats: 0.5 } }
    op { type: "GivenTensorBoolFill" output: "d" arg { name: "values" ints: 1 } }
    op { type: "GivenTensorStringFill" output: "e" arg { name: "values" strings: "label" } }
    op { type: "ConstantFill" output: "f" arg { name: "value" i: 3 } arg { name: "dtype" i: 2 } })"));
  EXPECT_EQ(blobs, NamedTensors({{"a", Tensor::Of({}, {-7})},
                                 {"b", Tensor::Of<int64_t>({}, {9007199254740993})},
                                 {"c", Tensor::Of({}, {0.5})},
                                 {"d", Tensor::Of({}, {true})},
                                 {"f", Tensor::Of({}, {3})}}));
}

TEST(Caffe2Test, ReadsTextAsEditorsAndOtherVersionsWriteIt) {
  EXPECT_NO_THROW(
      Import("\xEF\xBB\xBF# a comment\r\n"
             "op { type: \"Relu\" input: \"x\" output: \"y\"\r\n"
             "     device_option { cuda_gpu_id: 0 } }\r\n"
             "partition_info { name: \"p\" device_id: 1 }\r\n"));
}

TEST(Caffe2Test, AMisspeltFieldIsAnError) {
  EXPECT_THAT(Importing("name: \"n\"\nop { tpye: \"Relu\" }"), FailsWith("line 2"));
  EXPECT_THAT(Importing(std::string("\x12\x7f\0\0", 4)),
              FailsWith("net.pbtxt: this is not a Caffe2 net"));
}

TEST(Caffe2Test, LimitsTheArgumentsOfAnOperator) {
  std::string arguments;
  for (int i = 0; i < 1000; ++i) arguments += R"(arg { name: "kernel" i: 2 })";
  EXPECT_NO_THROW(Import(Pool(arguments)));
  EXPECT_THAT(Importing(Pool(arguments + R"(arg { name: "stride" i: 1 })")),
              FailsWith("over 1000 arguments"));
}

}  // namespace
}  // namespace netparity::test
