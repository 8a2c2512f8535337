#include "kernels/libtorch/evaluate_op.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <torch/headeronly/version.h>

#include <algorithm>

#include "graph/error.h"
#include "kernels/libtorch/kernels.h"

namespace netparity {
namespace libtorch {

at::ScalarType ToScalarType(DType dtype) {
  return DispatchDType(dtype, []<typename T> { return c10::CppTypeToScalarType<T>::value; });
}

}  // namespace libtorch

namespace {

void SwitchOffVendorLibrariesOnce() {
  [[maybe_unused]] static const bool kDone = [] {
    at::globalContext().setUserEnabledMkldnn(false);
    at::globalContext().setUserEnabledNNPACK(false);
    return true;
  }();
}

// Both conversions share the memory and keep it alive.
at::Tensor ToAten(Tensor tensor) {
  return at::from_blob(
      tensor.mutable_data(), tensor.shape(), [tensor](void* /*data*/) {},
      at::TensorOptions(libtorch::ToScalarType(tensor.dtype())));
}

Tensor FromAten(const at::Tensor& result, const TensorType& expected) {
  if (result.scalar_type() != libtorch::ToScalarType(expected.dtype) ||
      result.sizes() != at::IntArrayRef(expected.shape)) {
    FailInternal("LibTorch gave {}{} where {} was expected", c10::toString(result.scalar_type()),
                 ToString(result.sizes().vec()), expected);
  }
  const at::Tensor dense = result.contiguous();
  return {expected, std::shared_ptr<void>(dense.data_ptr(), [dense](void* /*data*/) {})};
}

libtorch::Results Dispatch(const Op& op, libtorch::Args args) {
  return std::visit(
      [&]<typename T>(const T& typed) -> libtorch::Results {
        if constexpr (std::is_same_v<T, Input> || std::is_same_v<T, Constant>) {
          FailInternal("a leaf has nothing to evaluate");
        } else {
          return libtorch::Run(typed, args);
        }
      },
      op);
}

}  // namespace

Tensors EvaluateOp(const Op& op, const Tensors& inputs, Precision precision) {
  SwitchOffVendorLibrariesOnce();
  const c10::InferenceMode no_autograd;
  Types operands;
  std::vector<at::Tensor> args;
  for (const Tensor& input : inputs) {
    const DType dtype = Widened(input.dtype(), precision);
    operands.push_back({dtype, input.shape()});
    args.push_back(ToAten(input).to(libtorch::ToScalarType(dtype)));
  }
  Types types = InferTypes(op, operands);
  for (TensorType& type : types) type.dtype = Widened(type.dtype, precision);

  // Many ATen calls refuse empty tensors.
  if (std::ranges::all_of(types, [](const TensorType& t) { return t.element_count() == 0; })) {
    return Tensors(types.begin(), types.end());
  }
  const bool node_casts = std::holds_alternative<Cast>(op);  // Its target is widened too.
  const libtorch::Results results =
      node_casts ? Dispatch(Cast{types[0].dtype}, args) : Dispatch(op, args);
  Tensors outputs;
  for (size_t i = 0; i < types.size(); ++i) outputs.push_back(FromAten(results.at(i), types[i]));
  return outputs;
}

ScopedEagerOneDnn::ScopedEagerOneDnn() {
  SwitchOffVendorLibrariesOnce();
  at::globalContext().setUserEnabledMkldnn(true);
}

ScopedEagerOneDnn::~ScopedEagerOneDnn() { at::globalContext().setUserEnabledMkldnn(false); }

int ThreadCount() { return at::get_num_threads(); }

void SetThreadCount(int count) {
  Require(count >= 1, "the thread count must be at least 1, got {}", count);
  if (count != ThreadCount()) at::set_num_threads(count);
}

std::string LibTorchVersion() { return TORCH_VERSION; }

std::string LibTorchInstructionSet() {
  std::string name = at::get_cpu_capability();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  return name;
}

}  // namespace netparity
