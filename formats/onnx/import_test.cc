// What the conformance tests leave out: old opsets, whole files, and what must be refused.

#include "formats/onnx/import.h"

#include <fmt/ranges.h>
#include <google/protobuf/text_format.h>

#include <cmath>

#include "formats/file.h"
#include "formats/onnx/model_file.h"
#include "formats/onnx/nodes.h"
#include "graph/support/limits.h"
#include "graph/testing/matchers.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

// A float32 input. A dimension that is no number is symbolic.
std::string InputOf(const std::string& name, const std::vector<std::string>& dims, int type = 1) {
  std::string shape;
  for (const std::string& dim : dims) {
    shape += std::isdigit(dim[0]) != 0 ? fmt::format("dim {{ dim_value: {} }} ", dim)
                                       : fmt::format("dim {{ dim_param: '{}' }} ", dim);
  }
  return fmt::format(
      "input {{ name: '{}' type {{ tensor_type {{ elem_type: {} shape {{ {} }} }} }} }} ", name,
      type, shape);
}

class ImportTest : public testing::Test {
 protected:
  // Of a graph whose output is y.
  Model Import(const std::string& graph, const ImportOptions& options = {}, int opset = 17) const {
    ::onnx::ModelProto model;
    const std::string text = fmt::format(
        "ir_version: 8 opset_import {{ version: {} }} graph {{ {} output {{ name: 'y' }} }}", opset,
        graph);
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &model));
    WriteFile(folder / "model.onnx", model.SerializeAsString());
    return onnx::ImportModel(folder / "model.onnx", options);
  }

  Tensor Run(const std::string& graph, const NamedTensors& inputs, int opset = 17) const {
    const Model model = Import(graph, {.input_values = inputs}, opset);
    return Evaluate(model.graph, model.inputs).at("y");
  }

  fs::path folder = ScratchFolder() / "model";
};

const std::string kRelu = "node { op_type: 'Relu' input: 'x' output: 'y' } ";
const std::string kAddW =
    InputOf("x", {"2"}) + "node { op_type: 'Add' input: ['x', 'w'] output: 'y' } ";
const NamedTensors kOnes = {{"x", Tensor::Of<float>({2}, {1, 1})}};

TEST_F(ImportTest, AnOperatorHasItsMeaningAtTheModelsOpset) {
  const std::string softmax =
      InputOf("x", {"1", "2", "2"}) + "node { op_type: 'Softmax' input: 'x' output: 'y' }";
  const NamedTensors zeros = {{"x", Tensor::Filled({DType::kF32, {1, 2, 2}}, 0)}};
  EXPECT_EQ(Run(softmax, zeros, 12).At(0), 0.25);
  EXPECT_EQ(Run(softmax, zeros, 13).At(0), 0.5);

  const std::string x = InputOf("x", {"2"});
  const NamedTensors pair = {{"x", Tensor::Of<float>({2}, {1, 5})}};
  const auto node = [&](const std::string& type, const std::string& attributes) {
    return fmt::format("{} node {{ op_type: '{}' input: 'x' output: 'y' {} }}", x, type,
                       attributes);
  };
  EXPECT_EQ(Run(node("Clip", "attribute { name: 'max' f: 2 type: FLOAT }"), pair, 7),
            Tensor::Of<float>({2}, {1, 2}));
  EXPECT_EQ(Run(node("Pad",
                     "attribute { name: 'pads' ints: [1, 0] type: INTS } attribute { name: 'value' "
                     "f: 3 type: FLOAT }"),
                pair, 10),
            Tensor::Of<float>({3}, {3, 1, 5}));
  EXPECT_EQ(Run(node("Slice",
                     "attribute { name: 'starts' ints: 1 type: INTS } attribute { name: 'ends' "
                     "ints: 9 type: INTS }"),
                pair, 9),
            Tensor::Of<float>({1}, {5}));
  const std::string unsqueeze = node("Unsqueeze", "attribute { name: 'axes' ints: 0 type: INTS }");
  EXPECT_EQ(Run(unsqueeze, pair, 12).shape(), Shape({1, 2}));
  EXPECT_THROW(Run(unsqueeze, pair, 13), Error);
}

TEST_F(ImportTest, RefusesOpsetsThatItDoesNotKnow) {
  for (const int64_t opset : {onnx::kOldestOpset - 1, onnx::kNewestOpset + 1}) {
    EXPECT_THAT([&] { Import(InputOf("x", {"1"}) + kRelu, {}, opset); },
                FailsWith("opset", ErrorKind::kUnsupported));
  }
}

TEST_F(ImportTest, AnUnusedInitializerTakesNoMemory) {
  const auto weights = [](const char* name) {
    return fmt::format("initializer {{ name: '{}' data_type: 1 dims: 250000 raw_data: '{}' }} ",
                       name, std::string(1'000'000, 'A'));
  };
  const std::string graph = weights("unused") + weights("x") + kRelu;
  SetMemoryLimit(2.5e6);
  EXPECT_NO_THROW(Import(graph));
  SetMemoryLimit(kDefaultMemoryLimit);
  EXPECT_EQ(Import(graph, {.extra_outputs = {"unused"}}).graph.outputs().size(), 2);
}

TEST_F(ImportTest, SpecialisesSymbolicDimensions) {
  const std::string graph = InputOf("x", {"batch", "3"}) + kRelu;
  const auto shape = [&](const ImportOptions& options) {
    return Import(graph, options).graph.inputs()[0].shape();
  };
  EXPECT_EQ(shape({.dims = {{"batch", 4}}}), Shape({4, 3}));
  EXPECT_EQ(shape({.input_shapes = {{"x", {5, 3}}}}), Shape({5, 3}));
  EXPECT_EQ(shape({.input_values = {{"x", Tensor::Filled({DType::kF32, {6, 3}}, 0)}}}),
            Shape({6, 3}));
  EXPECT_EQ(shape({}), Shape({1, 3}));
  EXPECT_THAT(Import(graph).notes, ElementsAre(HasSubstr("batch")));
  EXPECT_THAT([&] { shape({.dims = {{"btach", 4}}}); }, FailsWith("btach"));
  EXPECT_THAT([&] { shape({.input_shapes = {{"x", {5, 4}}}}); }, FailsWith("[5,4]"));
}

TEST_F(ImportTest, FoldsShapeArithmeticAndSortsNodes) {
  const Model model = Import(InputOf("x", {"2", "3"}) + R"(
      node { op_type: 'Reshape' input: ['x', 'swapped'] output: 'y' }
      node { op_type: 'Gather' input: ['shape', 'order'] output: 'swapped' }
      node { op_type: 'Shape' input: 'x' output: 'shape' }
      initializer { name: 'order' dims: 2 data_type: 7 int64_data: [1, 0] })");
  EXPECT_EQ(model.graph.nodes().size(), 2);
  EXPECT_EQ(model.graph.outputs()[0].value.shape(), Shape({3, 2}));
}

TEST_F(ImportTest, SpecialisesOnAnInputThatDecidesAShape) {
  const std::string graph = InputOf("x", {"4"}) + InputOf("s", {"2"}, 7) +
                            "node { op_type: 'Reshape' input: ['x', 's'] output: 'y' }";
  const Model model = Import(graph, {.input_values = {{"s", Tensor::Of<int64_t>({2}, {-1, 2})}}});
  EXPECT_EQ(model.graph.outputs()[0].value.shape(), Shape({2, 2}));
  EXPECT_THAT(model.notes, ElementsAre(HasSubstr("specialised for the given values of s")));
  EXPECT_THAT([&] { Import(graph); }, FailsWith("give them with --inputs"));
}

TEST_F(ImportTest, AnInitializerListedAsAnInputIsAWeightUnlessItIsGiven) {
  const std::string graph = kAddW + InputOf("w", {"2"}) +
                            "initializer { name: 'w' dims: 2 data_type: 1 float_data: [1, 2] }";
  EXPECT_EQ(Import(graph).graph.inputs().size(), 1);
  EXPECT_EQ(Run(graph, kOnes).At(1), 3);
  EXPECT_EQ(Run(graph, {*kOnes.begin(), {"w", kOnes.at("x")}}).At(1), 2);
}

TEST_F(ImportTest, WidensSixteenBitWeights) {
  const std::string cast =
      "node { op_type: 'Cast' input: 'h' output: 'w' attribute { name: 'to' i: 1 type: INT } } ";
  const std::string half =
      "initializer { name: 'h' dims: 2 data_type: 10 int32_data: [0x3E00, 0xC000] } ";
  const std::string brain =
      "initializer { name: 'h' dims: 2 data_type: 16 int32_data: [0x3FC0, 0xC000] } ";
  EXPECT_EQ(Run(kAddW + cast + half, kOnes), Tensor::Of<float>({2}, {2.5, -1}));
  EXPECT_EQ(Run(kAddW + cast + brain, kOnes), Tensor::Of<float>({2}, {2.5, -1}));
}

TEST_F(ImportTest, ReadsExternalDataOnlyInsideTheModelsFolder) {
  const auto stored_at = [](const std::string& location) {
    return kAddW +
           fmt::format(R"(initializer {{ name: 'w' dims: 2 data_type: 1 data_location: EXTERNAL
        external_data {{ key: 'location' value: '{}' }} external_data {{ key: 'offset' value: '4' }} }})",
                       location);
  };
  const Tensor values = Tensor::Of<float>({3}, {9, 1, 2});
  const std::string_view bytes(static_cast<const char*>(values.data()), values.byte_size());
  WriteFile(folder / "data/w.bin", bytes);
  WriteFile(folder / "short.bin", bytes.substr(0, 8));
  WriteFile(folder.parent_path() / "outside.bin", bytes);
  // As in Hugging Face's cache.
  fs::create_symlink(folder.parent_path() / "outside.bin", folder / "link.bin");

  EXPECT_EQ(Run(stored_at("data/w.bin"), kOnes), Tensor::Of<float>({2}, {2, 3}));
  EXPECT_EQ(Run(stored_at("link.bin"), kOnes), Tensor::Of<float>({2}, {2, 3}));
  for (const std::string& location :
       {std::string("data/../../outside.bin"), (folder.parent_path() / "outside.bin").string()}) {
    EXPECT_THAT([&] { Import(stored_at(location)); }, FailsWith("the model's folder"));
  }
  EXPECT_THAT([&] { Import(stored_at("absent.bin")); }, FailsWith("absent.bin"));
  EXPECT_THAT([&] { Import(stored_at("short.bin")); }, FailsWith("bytes"));
}

TEST_F(ImportTest, ListsAllUnknownOperatorsAtOnce) {
  EXPECT_THAT(
      [&] {
        Import(
            "node { op_type: 'StringSplit' } node { op_type: 'Relu' domain: 'com.example' } node { "
            "op_type: 'StringSplit' }");
      },
      FailsWith("unsupported operators: StringSplit (2), com.example.Relu (1)",
                ErrorKind::kUnsupported));
}

TEST_F(ImportTest, RefusesAnAttributeThatItWouldIgnore) {
  const std::string node =
      "node { name: 'r' op_type: 'Relu' input: 'x' output: 'y' attribute { name: 'slope' f: 1 "
      "type: FLOAT } }";
  EXPECT_THAT([&] { Import(InputOf("x", {"1"}) + node); },
              FailsWith("node r (Relu): the attribute slope", ErrorKind::kUnsupported));
}

TEST_F(ImportTest, RefusesGraphsThatAreNotFunctions) {
  const std::string x = InputOf("x", {"1"});
  EXPECT_THAT([&] { Import(x + kRelu + kRelu); }, FailsWith("twice"));
  EXPECT_THAT([&] { Import(kRelu); }, FailsWith("reads x, which nothing defines"));
  EXPECT_THAT([&] { Import(kRelu + "node { op_type: 'Relu' input: 'y' output: 'x' }"); },
              FailsWith("cycle"));
}

TEST_F(ImportTest, PowDoesNotNarrowItsExponent) {
  const auto power = [&](int base_type, const Tensor& base, int type, const Tensor& exponent) {
    const Model model = Import(InputOf("x", {"1"}, base_type) + InputOf("n", {"1"}, type) +
                               "node { op_type: 'Pow' input: ['x', 'n'] output: 'y' }");
    return Evaluate(model.graph, {{"x", base}, {"n", exponent}}).at("y").At(0);
  };
  EXPECT_EQ(power(1, Tensor::Of({1}, {-1.0F}), 7, Tensor::Of({1}, {int64_t{16777217}})), -1);
  EXPECT_EQ(power(1, Tensor::Of({1}, {-1.0F}), 11, Tensor::Of({1}, {16777217.0})), -1);
  EXPECT_EQ(power(6, Tensor::Of({1}, {0}), 7, Tensor::Of({1}, {int64_t{1} << 32})), 0);
}

TEST_F(ImportTest, RangeCountsAsShapeInferenceDoes) {
  const Model model = Import(R"(
      initializer { name: 'start' data_type: 1 float_data: 0 }
      initializer { name: 'limit' data_type: 1 float_data: 1 }
      initializer { name: 'delta' data_type: 1 float_data: 0.01 }
      node { op_type: 'Range' input: ['start', 'limit', 'delta'] output: 'y' })");
  EXPECT_EQ(model.graph.outputs()[0].value.shape(), Shape{101});
}

TEST_F(ImportTest, NearestResizeTakesARoundedScaleForWhatItStandsFor) {
  const std::string graph = InputOf("x", {"9"}) + R"(
      initializer { name: 's' data_type: 1 dims: 1 float_data: 0.33333334 }
      node { op_type: 'Resize' input: ['x', '', 's'] output: 'y'
             attribute { name: 'coordinate_transformation_mode' type: STRING s: 'asymmetric' }
             attribute { name: 'nearest_mode' type: STRING s: 'floor' } })";
  EXPECT_EQ(Run(graph, {{"x", Tensor::Of<float>({9}, {0, 1, 2, 3, 4, 5, 6, 7, 8})}}),
            Tensor::Of<float>({3}, {0, 3, 6}));
}

TEST_F(ImportTest, TheHighestOfTwoStandardOpsetsCounts) {
  ::onnx::ModelProto model;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "opset_import { version: 11 } opset_import { domain: 'ai.onnx' version: 13 } "
      "opset_import { domain: 'com.example' version: 20 } graph {}",
      &model));
  WriteFile(folder / "model.onnx", model.SerializeAsString());
  EXPECT_EQ(onnx::StandardOpset(onnx::ModelFile(folder / "model.onnx").proto().opset_import()), 13);
}

TEST_F(ImportTest, ListsOfPositionsCountAgainstTheMemoryLimit) {
  const std::string x = InputOf("x", {"2"});
  const auto ints = [](const char* name, const char* values, int count) {
    return fmt::format("initializer {{ name: '{}' data_type: 7 dims: {} int64_data: [{}] }} ", name,
                       count, values);
  };
  for (const std::string& graph :
       {ints("p", "0, 99999999999", 2) + "node { op_type: 'Pad' input: ['x', 'p'] output: 'y' "
                                         "attribute { name: 'mode' type: STRING s: 'edge' } }",
        ints("s", "2000000000", 1) +
            "node { op_type: 'Resize' input: ['x', '', '', 's'] output: 'y' }"}) {
    EXPECT_THAT([&] { Import(x + graph); }, FailsWith("--max-memory", ErrorKind::kUnsupported));
  }
}

TEST_F(ImportTest, RefusesListsThatWouldTakeLongToSpellOut) {
  const auto refuses = [&](const std::string& graph, const std::string& text) {
    EXPECT_THAT([&] { Import(InputOf("x", {"10000"}) + graph, {}, 18); },
                FailsWith(text, ErrorKind::kUnsupported));
  };
  refuses(fmt::format("node {{ op_type: 'Einsum' input: [{}] output: 'y' "
                      "attribute {{ name: 'equation' type: STRING s: '{}' }} }}",
                      fmt::join(std::vector<std::string>(65, "'x'"), ","),
                      fmt::join(std::string(65, 'i'), ",")),
          "over 64 operands");
  refuses(fmt::format("initializer {{ name: 'a' data_type: 7 dims: 33 int64_data: {} }} "
                      "node {{ op_type: 'Unsqueeze' input: ['x', 'a'] output: 'y' }}",
                      ToString(Iota(33))),
          "adds 33 dimensions");
  refuses(R"(initializer { name: 's' data_type: 7 dims: 1 int64_data: 1 }
             node { op_type: 'Resize' input: ['x', '', '', 's'] output: 'y'
                    attribute { name: 'mode' type: STRING s: 'linear' }
                    attribute { name: 'antialias' type: INT i: 1 } })",
          "more than 4096 elements");
}

}  // namespace
}  // namespace netparity::test
