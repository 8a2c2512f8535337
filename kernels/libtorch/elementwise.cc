#include <ATen/ops/broadcast_tensors.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>

#include "graph/error.h"
#include "kernels/libtorch/kernels.h"

namespace netparity::libtorch {
namespace {

// The processor traps on a zero divisor, and on the lowest integer over -1.
void RequireNoZero(const at::Tensor& divisor) {
  Require(divisor.all().item<bool>(), "an integer is divided by zero");
}

at::Tensor IntegerQuotient(const at::Tensor& a, const at::Tensor& b) {
  RequireNoZero(b);
  const int64_t lowest = a.scalar_type() == at::kLong ? INT64_MIN : INT32_MIN;
  Require(!a.eq(lowest).logical_and(b.eq(-1)).any().item<bool>(), "an integer division overflows");
  return a.div(b, "trunc");
}

// What is left of a division that rounds toward zero.
at::Tensor Fmod(const at::Tensor& a, const at::Tensor& b) {
  if (!a.is_floating_point()) {
    RequireNoZero(b);
    return a.fmod(at::where(b.eq(-1), 1, b));
  }
  // ATen's vector code gives NaN where the quotient overflows.
  const Results wide = at::broadcast_tensors({a.to(at::kDouble), b.to(at::kDouble)});
  const at::Tensor rest = wide[0].clone(at::MemoryFormat::Contiguous);
  const at::Tensor divisors = wide[1].contiguous();
  auto* values = rest.mutable_data_ptr<double>();
  std::transform(values, values + rest.numel(), divisors.const_data_ptr<double>(), values,
                 [](double x, double y) { return std::fmod(x, y); });
  return rest.to(a.scalar_type());
}

// Likewise of one that rounds down.
at::Tensor Mod(const at::Tensor& a, const at::Tensor& b) {
  const at::Tensor rest = Fmod(a, b);
  return at::where(rest.ne(0).logical_and(rest.lt(0).ne(b.lt(0))), rest.add(b), rest);
}

}  // namespace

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
    case UnaryKind::kElu:
      return {at::elu(x, op.alpha)};
    case UnaryKind::kGelu:
      return {at::gelu(x)};
    case UnaryKind::kGeluTanh:
      return {at::gelu(x, "tanh")};
    case UnaryKind::kHardSigmoid:
      return {x.mul(op.alpha).add(op.beta).clamp(0, 1)};
    case UnaryKind::kHardSwish:
      return {at::hardswish(x)};
    case UnaryKind::kSilu:
      return {x.mul(x.sigmoid())};
    case UnaryKind::kSoftplus:
      return {x.logaddexp(x.new_zeros({}))};
    case UnaryKind::kAbs:
      return {x.abs()};
    case UnaryKind::kNeg:
      return {x.neg()};
    case UnaryKind::kExp:
      return {x.exp()};
    case UnaryKind::kLog:
      return {x.log()};
    case UnaryKind::kErf:
      return {x.erf()};
    case UnaryKind::kFloor:
      return {x.floor()};
    case UnaryKind::kCeil:
      return {x.ceil()};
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
      return {a.is_floating_point() ? a.div(b) : IntegerQuotient(a, b)};
    case BinaryKind::kPow:
      return {a.pow(b)};
    case BinaryKind::kMax:
      return {a.maximum(b)};
    case BinaryKind::kMin:
      return {a.minimum(b)};
    case BinaryKind::kMod:
      return {Mod(a, b)};
    case BinaryKind::kGate:
      return {at::where(b.le(0), 0, a)};
    case BinaryKind::kFmod:
      return {Fmod(a, b)};
  }
  FailInternal("unknown binary operator");
}

Results Run(const Compare& op, Args args) {
  switch (op.kind) {
    case CompareKind::kEqual:
      return {args[0].eq(args[1])};
    case CompareKind::kNotEqual:
      return {args[0].ne(args[1])};
    case CompareKind::kLess:
      return {args[0].lt(args[1])};
    case CompareKind::kLessOrEqual:
      return {args[0].le(args[1])};
  }
  FailInternal("unknown comparison");
}

Results Run(const Select& /*op*/, Args args) { return {args[1].where(args[0], args[2])}; }

Results Run(const Cast& op, Args args) { return {args[0].to(ToScalarType(op.to))}; }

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
