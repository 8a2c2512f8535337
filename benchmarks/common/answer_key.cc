#include "benchmarks/common/answer_key.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "benchmarks/common/scope.h"
#include "formats/caffe2/random_fills.h"
#include "graph/error.h"
#include "graph/gradient_name.h"

namespace netparity::bench {
namespace {

double RelativeError(const Tensor& got, const Tensor& exact) {
  const at::Tensor truth = libtorch::ToAten(exact);
  const double error = libtorch::ToAten(got).sub(truth).norm().item<double>();
  if (std::isnan(error)) return std::numeric_limits<double>::infinity();
  return error == 0 ? 0 : error / truth.norm().item<double>();
}

bool IsGradient(const std::string& name) { return name.ends_with(GradientName("")); }

}  // namespace

AnswerKey::AnswerKey(const Workload& workload, const EagerFunction& counterpart) {
  const ScopedVendor scope(Vendor::kOff);
  if (!workload.parameters.empty())
    gradient_ = NormalTensor(workload.first_output().value.shape(), 17);
  exact_ = ResultsOf(*MakeEagerRunner(workload, counterpart, {.precision = Precision::kFloat64}));
  std::vector<double> gradient_errors;
  for (const auto& [name, value] : ResultsOf(*MakeEagerRunner(workload, counterpart))) {
    reference_errors_[name] = RelativeError(value, exact_.at(name));
    if (IsGradient(name)) gradient_errors.push_back(reference_errors_[name]);
  }
  std::ranges::sort(gradient_errors);
  if (!gradient_errors.empty())
    median_gradient_error_ = gradient_errors[gradient_errors.size() / 2];
}

NamedTensors AnswerKey::ResultsOf(Runner& runner) const {
  runner.Forward();
  if (gradient_) {
    runner.SetGradient(*gradient_);
    runner.Backward();
  }
  return runner.Results();
}

std::optional<std::string> AnswerKey::FindFault(Runner& runner) const {
  // As for a kernel in `check`.
  constexpr double kFactor = 16;
  const NamedTensors results = ResultsOf(runner);
  for (const auto& [name, exact] : exact_) {
    if (!results.contains(name) || results.at(name).shape() != exact.shape())
      return fmt::format("{} is missing or misshapen", name);
    // A relu at its threshold flips in one run and not in another, so one gradient's own error is a
    // poor guide.
    const double bound =
        kFactor * std::max({reference_errors_.at(name),
                            IsGradient(name) ? median_gradient_error_ : 0, 0x1p-23});
    const double error = RelativeError(results.at(name), exact);
    if (error > bound)
      return fmt::format("{} is off by {:.1e}, against a bound of {:.1e}", name, error, bound);
  }
  return std::nullopt;
}

bool AnswerKey::is_chaotic() const { return median_gradient_error_ > 1e-3; }

Tensor NormalTensor(const Shape& shape, uint32_t seed) {
  return caffe2::GaussianFill(shape, 0, 1, seed);
}

}  // namespace netparity::bench
