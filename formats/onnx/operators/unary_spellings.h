// The functions of one operand that ONNX has just as the graph does. Import and export both read
// this table.
#pragma once

#include "graph/ops/elementwise.h"

namespace netparity::onnx {

struct UnarySpelling {
  const char* type;
  UnaryKind kind;
};

inline constexpr auto kUnarySpellings = std::to_array<UnarySpelling>({
    {"Abs", UnaryKind::kAbs},         {"Acos", UnaryKind::kAcos},
    {"Acosh", UnaryKind::kAcosh},     {"Asin", UnaryKind::kAsin},
    {"Asinh", UnaryKind::kAsinh},     {"Atan", UnaryKind::kAtan},
    {"Atanh", UnaryKind::kAtanh},     {"Ceil", UnaryKind::kCeil},
    {"Cos", UnaryKind::kCos},         {"Cosh", UnaryKind::kCosh},
    {"Erf", UnaryKind::kErf},         {"Exp", UnaryKind::kExp},
    {"Floor", UnaryKind::kFloor},     {"HardSwish", UnaryKind::kHardSwish},
    {"Log", UnaryKind::kLog},         {"Neg", UnaryKind::kNeg},
    {"Relu", UnaryKind::kRelu},       {"Round", UnaryKind::kRound},
    {"Sigmoid", UnaryKind::kSigmoid}, {"Sin", UnaryKind::kSin},
    {"Sinh", UnaryKind::kSinh},       {"Softplus", UnaryKind::kSoftplus},
    {"Sqrt", UnaryKind::kSqrt},       {"Tan", UnaryKind::kTan},
    {"Tanh", UnaryKind::kTanh},
});

}  // namespace netparity::onnx
