#include "formats/onnx/operators/parts/named_activations.h"

#include <absl/strings/match.h>

#include <cfloat>

#include "formats/onnx/operators/parts/spelling.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

struct Entry {
  std::string_view name;
  // Of its attributes, those that it has, with their defaults.
  std::optional<float> alpha;
  std::optional<float> beta;
  std::optional<UnaryKind> kind;
};

constexpr auto kEntries = std::to_array<Entry>({
    {"Affine", 1, 0},
    {"Clip", -FLT_MAX, FLT_MAX, UnaryKind::kClip},
    {"Elu", 1, {}, UnaryKind::kElu},
    {"HardSigmoid", 0.2F, 0.5F, UnaryKind::kHardSigmoid},
    {"HardSwish", {}, {}, UnaryKind::kHardSwish},
    {"LeakyRelu", 0.01F, {}, UnaryKind::kLeakyRelu},
    {"ParametricSoftplus", 1, 1},
    {"Relu", {}, {}, UnaryKind::kRelu},
    {"ScaledTanh", 1, 1},
    {"Selu", 1.67326319F, 1.05070102F},
    {"Sigmoid", {}, {}, UnaryKind::kSigmoid},
    {"Softplus", {}, {}, UnaryKind::kSoftplus},
    {"Softsign"},
    {"Tanh", {}, {}, UnaryKind::kTanh},
    {"ThresholdedRelu", 1},
});

const Entry& EntryFor(std::string_view name) {
  const auto* entry = std::ranges::find_if(
      kEntries, [&](const Entry& known) { return absl::EqualsIgnoreCase(known.name, name); });
  if (entry == kEntries.end()) FailUnsupported("the activation {:?} is not supported", name);
  return *entry;
}

float Next(std::optional<float> otherwise, std::span<const float>& given) {
  if (!otherwise || given.empty()) return otherwise.value_or(0);
  return std::exchange(given, given.subspan(1))[0];
}

}  // namespace

NamedActivation NamedActivation::Read(const std::string& name, std::span<const float>& alphas,
                                      std::span<const float>& betas) {
  const Entry& entry = EntryFor(name);
  return {std::string(entry.name), Next(entry.alpha, alphas), Next(entry.beta, betas)};
}

Value NamedActivation::Apply(Builder& b, Value x) const {
  if (const std::optional<UnaryKind> kind = EntryFor(name).kind)
    return b.Emit(Unary{*kind, alpha, beta}, {x});
  if (name == "Affine") return Plus(b, Times(b, x, alpha), beta);
  if (name == "Selu") return Times(b, b.Emit(Unary{UnaryKind::kElu, alpha}, {x}), beta);
  if (name == "Softsign") return b.Div(x, Plus(b, b.Apply(UnaryKind::kAbs, x), 1));
  if (name == "ThresholdedRelu") return Where(b, IsAbove(b, x, alpha), x, 0);
  return Times(
      b, b.Apply(name == "ScaledTanh" ? UnaryKind::kTanh : UnaryKind::kSoftplus, Times(b, x, beta)),
      alpha);
}

}  // namespace netparity::onnx
