#include "kernels/libtorch/evaluate_op.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>
#include <torch/headeronly/version.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "graph/error.h"
#include "graph/spell_out.h"
#include "graph/support/limits.h"
#include "kernels/libtorch/aten.h"
#include "kernels/libtorch/kernels.h"
#include "kernels/libtorch/working_memory.h"

namespace netparity {
namespace libtorch {

at::ScalarType ToScalarType(DType dtype) {
  return DispatchDType(dtype, []<typename T> { return c10::CppTypeToScalarType<T>::value; });
}

namespace {

TensorType TypeOf(const at::Tensor& tensor) {
  for (const DTypeTraits& traits : kDTypes) {
    if (!IsNarrow(traits.dtype) && tensor.scalar_type() == ToScalarType(traits.dtype))
      return {traits.dtype, tensor.sizes().vec()};
  }
  FailInternal("LibTorch gave a tensor of {}", c10::toString(tensor.scalar_type()));
}

Results RunByParts(const Op& op, Args args) {
  Types types;
  std::ranges::transform(args, std::back_inserter(types), TypeOf);
  const auto lift = [&](const Tensor& constant) { return ToAten(constant).to(args[0].device()); };
  return ComputeByParts(Decomposition(op, types), args.vec(), lift, RunOp);
}

}  // namespace

Results RunOp(const Op& op, Args args) {
  return std::visit(
      [&]<typename T>(const T& typed) -> Results {
        if constexpr (std::is_same_v<T, Input> || std::is_same_v<T, Constant>) {
          FailInternal("a leaf has nothing to evaluate");
        } else if constexpr (requires { Run(typed, args); }) {
          return Run(typed, args);
        } else {
          static_assert(Decomposes<T>, "a primitive needs a reference kernel");
          return RunByParts(op, args);
        }
      },
      op);
}

void SwitchOffVendorLibrariesOnce() {
  [[maybe_unused]] static const bool kDone = [] {
    at::globalContext().setUserEnabledMkldnn(false);
    at::globalContext().setUserEnabledNNPACK(false);
    return true;
  }();
}

at::Tensor ToAten(Tensor tensor) {
  return at::from_blob(
      tensor.mutable_data(), tensor.shape(), [tensor](void* /*data*/) {},
      at::TensorOptions(ToScalarType(tensor.dtype())));
}

Tensor FromAten(const at::Tensor& tensor) {
  const at::Tensor dense = tensor.cpu().contiguous();
  TensorType type = TypeOf(dense);
  const auto bytes = static_cast<int64_t>(dense.nbytes());
  CountMemory(bytes);
  return {std::move(type), std::shared_ptr<void>(dense.data_ptr(), [dense, bytes](void* /*data*/) {
            CountMemory(-bytes);
          })};
}

}  // namespace libtorch

using libtorch::SwitchOffVendorLibrariesOnce;

namespace {

// A view holds on to its operand through LibTorch. A long chain of those would be freed by
// recursion, and counted once for each link.
Tensor Detached(Tensor result, const Tensors& inputs) {
  for (const Tensor& input : inputs) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(result.data()) - reinterpret_cast<uintptr_t>(input.data());
    if (offset >= input.byte_size()) continue;
    return result.size() == input.size() ? input.Reshaped(result.shape()) : result.Clone();
  }
  return result;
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
    args.push_back(libtorch::ToAten(input).to(libtorch::ToScalarType(dtype)));
  }
  Types types = InferTypes(op, operands);
  for (TensorType& type : types) type.dtype = Widened(type.dtype, precision);

  // Many ATen calls refuse empty tensors.
  if (std::ranges::all_of(types, [](const TensorType& t) { return t.element_count() == 0; })) {
    return Tensors(types.begin(), types.end());
  }
  RequireRoom(WorkingElements(op, operands, types) * static_cast<double>(ByteSize(types[0].dtype)),
              "the reference");
  const bool node_casts = std::holds_alternative<Cast>(op);  // Its target is widened too.
  libtorch::Results results;
  try {
    results = libtorch::RunOp(node_casts ? Cast{types[0].dtype} : op, args);
    // It has no operand to take its precision from.
    if (std::holds_alternative<RandomDraw>(op))
      results[0] = results[0].to(libtorch::ToScalarType(types[0].dtype));
  } catch (const c10::Error& error) {
    if (std::string_view(error.what()).find("can't allocate memory") != std::string_view::npos)
      FailUnsupported("out of memory");
    FailInternal("LibTorch: {}", error.what_without_backtrace());
  }
  Tensors outputs;
  for (size_t i = 0; i < types.size(); ++i) {
    const TensorType& given =
        outputs.emplace_back(Detached(libtorch::FromAten(results.at(i)), inputs)).type();
    if (given != types[i]) FailInternal("LibTorch gave {} where {} was expected", given, types[i]);
  }
  return outputs;
}

Tensor SoftmaxWithRunningSum(const Softmax& op, const Tensor& x) {
  const at::Tensor scores = libtorch::ToAten(x);
  return libtorch::FromAten(op.log ? scores.log_softmax(op.axis) : scores.softmax(op.axis));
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
