#include <ATen/ops/broadcast_tensors.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/hardswish.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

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

// ATen brings in copies of the sign. A shift past the width gives it 0 to the left.
at::Tensor ShiftedRight(const at::Tensor& a, const at::Tensor& b) {
  const int64_t width = 8 * a.element_size();
  const at::Tensor copies = at::zeros_like(b).sub(1).bitwise_left_shift(b.neg().add(width));
  return at::where(b.ge(0).logical_and(b.lt(width)),
                   a.bitwise_right_shift(b).bitwise_and(copies.bitwise_not()), 0);
}

at::Tensor Wrapped(const at::Tensor& x, const DTypeTraits& type) {
  if (type.bits == 64) return x;
  const auto lowest = static_cast<int64_t>(type.lowest);
  return x.to(at::kLong)
      .sub(lowest)
      .remainder(int64_t{1} << type.bits)
      .add(lowest)
      .to(x.scalar_type());
}

// In float64.
at::Tensor Rounded(const at::Tensor& x, const DTypeTraits& type, bool saturates) {
  const auto lowest = static_cast<double>(type.lowest);
  const auto highest = static_cast<double>(type.highest);
  const at::Tensor exponents = std::get<1>(x.frexp()).sub(1).clamp(type.least_exponent, 200);
  const at::Tensor last_places = exponents.sub(type.mantissa_bits).to(at::kDouble).exp2();
  at::Tensor y = x.div(last_places).round().mul(last_places);
  if (type.dtype == DType::kF8E8M0) {
    y = y.abs().clamp(lowest, highest);
    return saturates ? y : y.masked_fill(x.abs().lt(lowest).logical_or(x.abs().gt(highest)), NAN);
  }
  if (type.specials == Specials::kNone)
    return y.clamp(lowest, highest).masked_fill(x.isnan(), -0.0);
  if (type.specials == Specials::kNanForNegativeZero) y = y.masked_fill(y.eq(0), 0);
  if (saturates) return y.clamp(lowest, highest);
  return at::where(y.abs().gt(highest),
                   y.mul(type.specials == Specials::kInfinityAndNan ? INFINITY : NAN), y);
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
    case UnaryKind::kRound:
      return {x.round()};
    case UnaryKind::kSin:
      return {x.sin()};
    case UnaryKind::kCos:
      return {x.cos()};
    case UnaryKind::kTan:
      return {x.tan()};
    case UnaryKind::kAsin:
      return {x.asin()};
    case UnaryKind::kAcos:
      return {x.acos()};
    case UnaryKind::kAtan:
      return {x.atan()};
    case UnaryKind::kSinh:
      return {x.sinh()};
    case UnaryKind::kCosh:
      return {x.cosh()};
    case UnaryKind::kAsinh:
      return {x.asinh()};
    case UnaryKind::kAcosh:
      return {x.acosh()};
    case UnaryKind::kAtanh:
      return {x.atanh()};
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
    case BinaryKind::kAnd:
      return {a.bitwise_and(b)};
    case BinaryKind::kOr:
      return {a.bitwise_or(b)};
    case BinaryKind::kXor:
      return {a.bitwise_xor(b)};
    case BinaryKind::kShiftLeft:
      return {a.bitwise_left_shift(b)};
    case BinaryKind::kShiftRight:
      return {ShiftedRight(a, b)};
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

Results Run(const Confine& op, Args args) {
  const at::Tensor& x = args[0];
  if (IsInteger(op.to)) return {Wrapped(x, TraitsOf(op.to))};
  if (op.is_noise && x.scalar_type() == at::kDouble) return {x};
  if (op.only_overflows) {
    const at::Tensor size = x.abs();
    const at::Tensor is_past =
        size.gt(static_cast<double>(TraitsOf(op.to).highest)).logical_and(size.lt(1e30));
    return {x.mul(INFINITY).where(is_past, x)};
  }
  // ATen's own conversion is far quicker, but from float64 it rounds twice.
  if (x.scalar_type() == at::kFloat && TraitsOf(op.to).bits == 16 && !op.saturates)
    return {x.to(op.to == DType::kF16 ? at::kHalf : at::kBFloat16).to(at::kFloat)};
  return {Rounded(x.to(at::kDouble), TraitsOf(op.to), op.saturates).to(x.scalar_type())};
}

Results Run(const RandomDraw& op, Args args) {
  const at::Tensor values = at::empty(op.shape, at::kFloat);
  op.Fill(args[0].item<int64_t>(),
          {values.mutable_data_ptr<float>(), static_cast<size_t>(values.numel())});
  return {values};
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
