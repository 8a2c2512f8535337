#include "equivalence_tests/operators/fixture.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "check/check.h"
#include "check/data/inputs.h"
#include "formats/file.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "kernels/libtorch/evaluate.h"
#include "kernels/plain/evaluate.h"

namespace netparity::test {

namespace {

void ExpectSurvivesOnnx(const Example& example) {
  // ONNX has no random numbers that follow from a seed alone.
  const auto draws = [](const Node& node) { return IsOneOf<Dropout, RandomDraw>(node.op()); };
  if (std::ranges::any_of(example.graph.nodes(), draws)) return;
  const TemporaryFolder folder(testing::TempDir());
  onnx::ExportModel(example.graph, folder.path() / "model.onnx");
  const Graph imported =
      onnx::ImportModel(folder.path() / "model.onnx", {.input_values = example.inputs}).graph;
  ExpectNo(FindDifference(Evaluate(imported, example.inputs, Precision::kFloat64),
                          Evaluate(example.graph, example.inputs, Precision::kFloat64),
                          {1e-6, 1e-6}));
}

// The plain loops compute constants and whatever oneDNN cannot, in any type. They take composites
// apart, so this holds each decomposition against the reference's own kernel too.
void ExpectPlainLoopsAgree(const Example& example) {
  EvaluateWith(
      example.graph, example.inputs, Precision::kDeclared,
      [](const Node& node, const Tensors& operands) {
        const Tensors exact = EvaluateOp(node.op(), operands, Precision::kFloat64);
        const Tensors wide = plain::EvaluateInFloat64(node.op(), operands);
        const Tensors narrow = plain::Evaluate(node.op(), operands);
        for (const Value output : node.outputs()) {
          const size_t i = output.index();
          const std::string& name = output.name();
          ExpectNo(FindDifference({{name, wide[i]}}, {{name, exact[i]}}, {1e-10, 1e-10}));
          ExpectNo(FindDifference({{name, narrow[i]}},
                                  {{name, exact[i].ConvertedTo(output.dtype())}}, {1e-6, 1e-6}));
        }
        return EvaluateOp(node.op(), operands);
      });
}

}  // namespace

void OperatorTest::ForAllOperands(const std::function<Values(GraphPicker&)>& emit, int cases) {
  ForAll(cases, [&] {
    GraphPicker picker(/*non_finite=*/GetParam());
    const Example example = picker.Finish(emit(picker));
    CompileOptions options = PlacedOnly();
    options.kernels.choose = [](const Node& /*node*/, std::span<const Operand> /*operands*/,
                                std::span<const KernelChoice> choices) {
      return Pick(0, std::ssize(choices) - 1);
    };
    CheckResult result;
    CheckKernels(*ExpectEquivalent(example, options), example.inputs, result);
    result.Conclude();
    Expect(!result.blame, fmt::format("{}", fmt::join(result.reasons, "; ")));
    if (!TestingTheReference()) return;
    ExpectSurvivesOnnx(example);
    ExpectPlainLoopsAgree(example);
  });
}

Shape PickShape(int64_t least_rank) {
  Shape shape = PickInts(Pick(least_rank, 5), 1, 4);
  if (!shape.empty()) shape[Pick(0, std::ssize(shape) - 1)] = PickChannels();
  return shape;
}

Shape PickChanneledShape() {
  return ImageShape(Pick(1, 3), PickChannels(), PickInts(Pick(0, 3), 1, 6));
}

DType PickDType() {
  return PickOf({DType::kF32, DType::kF32, DType::kI32, DType::kI64, DType::kBool});
}

Value PickTyped(GraphPicker& picker, DType dtype, const Shape& shape) {
  if (dtype == DType::kF32 && PickBool()) return picker.Activation(shape);
  const Ints order = PickPermutation(std::ssize(shape));
  const Tensor whole = RandomTensor({DType::kI64, Permuted(shape, order)}, {-2, 2}, PickSeed());
  return picker.b().Transposed(picker.Given(whole.ConvertedTo(dtype)), InversePermutation(order));
}

INSTANTIATE_TEST_SUITE_P(, OperatorTest, testing::Bool(), [](const auto& instance) {
  return instance.param ? "non_finite" : "finite";
});

}  // namespace netparity::test
