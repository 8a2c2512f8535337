#include <ATen/ops/empty.h>
#include <ATen/ops/leaky_relu.h>

#include "graph/error.h"
#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {

Results Run(const Unary& op, Args args) {
  const at::Tensor& x = args[0];
  switch (op.kind) {
    case UnaryKind::kRelu:
      return {x.relu()};
    case UnaryKind::kLeakyRelu:
      return {at::leaky_relu(x, op.alpha)};
    case UnaryKind::kClip:
      return {x.clamp(op.alpha, op.beta)};
    case UnaryKind::kSigmoid:
      return {x.sigmoid()};
    case UnaryKind::kTanh:
      return {x.tanh()};
    case UnaryKind::kSqrt:
      return {x.sqrt()};
  }
  FailInternal("unknown unary operator");
}

Results Run(const Binary& op, Args args) {
  const at::Tensor& a = args[0];
  const at::Tensor& b = args[1];
  switch (op.kind) {
    case BinaryKind::kAdd:
      return {a.add(b)};
    case BinaryKind::kSub:
      return {a.sub(b)};
    case BinaryKind::kMul:
      return {a.mul(b)};
    case BinaryKind::kDiv:
      if (a.is_floating_point()) return {a.div(b)};
      Require(b.all().item<bool>(), "an integer is divided by zero");
      return {a.div(b, "trunc")};
  }
  FailInternal("unknown binary operator");
}

Results Run(const Dropout& op, Args args) {
  const at::Tensor mask = at::empty(args[0].sizes(), at::kBool);
  op.FillMask(args[1].item<int64_t>(),
              {mask.mutable_data_ptr<bool>(), static_cast<size_t>(mask.numel())});
  return {args[0].mul(mask).div(1.0 - op.ratio), mask};
}

at::Tensor ApplyPostOps(const PostOps& post_ops, at::Tensor result, Args args) {
  size_t next = args.size() - post_ops.operand_count();
  for (const PostOps::Step& step : post_ops.steps) {
    if (const auto* unary = std::get_if<Unary>(&step)) {
      result = Run(*unary, {result})[0];
    } else {
      result = Run(std::get<Binary>(step), {result, args[next++]})[0];
    }
  }
  return result;
}

}  // namespace netparity::libtorch
