#include <functional>
#include <numbers>

#include "graph/error.h"
#include "graph/gradient_formulas.h"
#include "rewrite/gradients/tape.h"

namespace netparity {
namespace {

Value UnaryGradient(Builder& b, const Unary& op, Value x, Value y, Value dy) {
  using enum UnaryKind;
  const auto number = [&](double value) { return b.ScalarLike(x, value); };
  const auto times = [&](Value value, double factor) { return b.Mul(value, number(factor)); };
  const auto gate = [&](Value value, Value by) { return b.Apply(BinaryKind::kGate, value, by); };
  const auto between = [&](Value value, Value by, double low, double high) {
    return gate(gate(value, b.Sub(by, number(low))), b.Sub(number(high), by));
  };
  const auto bell = [&](double width) { return b.Apply(kExp, times(b.Mul(x, x), -width)); };
  const auto one_less_square = [&](Value value, Value of) {
    return b.Sub(value, b.Mul(b.Mul(value, of), of));
  };
  switch (op.kind) {
    case kRelu:
      return gate(dy, y);
    case kLeakyRelu:
      return b.Add(gate(dy, x), times(b.Sub(dy, gate(dy, x)), op.alpha));
    case kClip:
      return between(dy, x, op.alpha, op.beta);
    case kSigmoid: {
      const Value scaled = b.Mul(dy, y);
      return b.Sub(scaled, b.Mul(scaled, y));
    }
    case kTanh:
      return one_less_square(dy, y);
    case kElu:
      return b.Add(gate(dy, x), b.Mul(b.Sub(dy, gate(dy, x)), b.Add(y, number(op.alpha))));
    case kGelu: {
      const Value share =
          times(b.Add(b.Apply(kErf, times(x, 1 / std::numbers::sqrt2)), number(1)), 0.5);
      return b.Mul(dy, b.Add(share, b.Mul(times(x, std::numbers::inv_sqrtpi / std::numbers::sqrt2),
                                          bell(0.5))));
    }
    case kGeluTanh: {
      constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      const Value square = times(b.Mul(x, x), kSlope * 0.044715);
      const Value curve = b.Apply(kTanh, b.Mul(x, b.Add(square, number(kSlope))));
      const Value slope = one_less_square(b.Mul(x, b.Add(times(square, 3), number(kSlope))), curve);
      return b.Mul(times(dy, 0.5), b.Add(b.Add(curve, number(1)), slope));
    }
    case kHardSigmoid:
      return between(times(dy, op.alpha), y, 0, 1);
    case kHardSwish:
      return b.Add(between(b.Mul(dy, b.Add(times(x, 1.0 / 3), number(0.5))), x, -3, 3),
                   gate(dy, b.Sub(x, number(3))));
    case kSoftplus:
      return b.Mul(dy, b.Apply(kSigmoid, x));
    case kAbs:
      return b.Sub(gate(dy, x), gate(dy, b.Apply(kNeg, x)));
    case kNeg:
      return b.Apply(kNeg, dy);
    case kSqrt:
      return b.Div(times(dy, 0.5), y);
    case kExp:
      return b.Mul(dy, y);
    case kLog:
      return b.Div(dy, x);
    case kErf:
      return b.Mul(times(dy, 2 * std::numbers::inv_sqrtpi), bell(1));
    case kSin:
      return b.Mul(dy, b.Apply(kCos, x));
    case kCos:
      return b.Mul(times(dy, -1), b.Apply(kSin, x));
    case kTan:
      return b.Add(dy, b.Mul(b.Mul(dy, y), y));
    case kAsin:
      return b.Div(dy, b.Apply(kCos, y));
    case kAcos:
      return b.Div(times(dy, -1), b.Apply(kSin, y));
    case kAtan:
      return b.Div(dy, b.Add(number(1), b.Mul(x, x)));
    case kSinh:
      return b.Mul(dy, b.Apply(kCosh, x));
    case kCosh:
      return b.Mul(dy, b.Apply(kSinh, x));
    case kAsinh:
      return b.Div(dy, b.Apply(kCosh, y));
    case kAcosh:
      return b.Div(dy, b.Apply(kSinh, y));
    case kAtanh:
      return b.Div(dy, one_less_square(number(1), x));
    case kFloor:
    case kCeil:
    case kRound:
      return b.Filled(x.type(), 0);
    default:
      FailUnsupported("{} has no gradient here", EnumName(op.kind));
  }
}

bool PullBackBinary(Builder& b, Tape& tape, const Node& node, Value dy) {
  using enum BinaryKind;
  const Value left = node.input(0);
  const Value right = node.input(1);
  const auto add = [&](Value operand, const std::function<Value()>& make) {
    tape.Add(operand, [&] { return SumToShape(b, make(), operand.shape()); });
  };
  switch (const BinaryKind kind = node.As<Binary>().kind) {
    case kAdd:
    case kSub:
      add(left, [&] { return dy; });
      add(right, [&] { return kind == kAdd ? dy : b.Apply(UnaryKind::kNeg, dy); });
      return true;
    case kMul:
      add(left, [&] { return b.Mul(dy, right); });
      add(right, [&] { return b.Mul(dy, left); });
      return true;
    case kDiv:
      add(left, [&] { return b.Div(dy, right); });
      add(right, [&] { return b.Apply(UnaryKind::kNeg, b.Div(b.Mul(dy, node.output()), right)); });
      return true;
    case kPow:
      add(left, [&] {
        return b.Mul(b.Mul(dy, right), b.Apply(kPow, left, b.Sub(right, b.ScalarLike(right, 1))));
      });
      return !tape.Needs(right);
    default:
      return false;
  }
}

}  // namespace

bool PullBackElementwise(Builder& b, Tape& tape, const Node& node, Value dy) {
  if (node.Is<Binary>()) return PullBackBinary(b, tape, node, dy);
  const Value x = node.input(0);
  if (node.Is<Unary>()) {
    tape.Add(x, [&] { return UnaryGradient(b, node.As<Unary>(), x, node.output(), dy); });
  } else if (node.Is<Dropout>()) {
    // The same seed drops the same elements.
    tape.Add(x, [&] { return b.Emit(node.op(), {dy, node.input(1)}); });
  } else if (node.Is<Select>()) {
    const Value zero = b.ScalarLike(dy, 0);
    tape.Add(node.input(1),
             [&] { return SumToShape(b, b.Emit(Select{}, {x, dy, zero}), node.input(1).shape()); });
    tape.Add(node.input(2),
             [&] { return SumToShape(b, b.Emit(Select{}, {x, zero, dy}), node.input(2).shape()); });
  } else {
    return false;
  }
  return true;
}

}  // namespace netparity
