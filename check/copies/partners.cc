#include "check/copies/partners.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>

#include "check/numerics/compare.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate.h"
#include "kernels/plain/recipe.h"
#include "rewrite/pipeline.h"

namespace netparity {

struct Partners::Rounded {
  Tensor values;
  // For each, the distance to the next that its type has, and how many of those it may be off.
  Tensor steps;
  std::function<double(int64_t index)> reach;
  bool is_half = false;
  // What any of them may be off by besides.
  double floor = 0;
};

namespace {

// The model's constant, read in the order of the rounded one.
struct View {
  Tensor values;
  // Of the transposed matrix that it holds, or 1.
  int64_t columns;
  std::string node;
  std::string layer;

  float At(int64_t index) const {
    const int64_t rows = values.size() / columns;
    return values.values<float>()[(index % columns * rows) + (index / columns)];
  }
};

// Converters clamp a mask to what float16 holds, or to -10,000, and it still masks.
bool IsClampedMask(double got, double right) {
  return right <= -1e30 && got <= -9984 && std::isfinite(got);
}

double SampledDistance(const Tensor& values, const View& view) {
  constexpr int64_t kSamples = 1021;
  double sum = 0;
  for (int64_t i = 0; i < values.size(); i += (values.size() / kSamples) | 1) {
    const double got = values.values<float>()[i];
    if (got != view.At(i))
      sum += IsClampedMask(got, view.At(i)) ? 1e-30 : std::pow(got - view.At(i), 2);
  }
  return std::isnan(sum) ? INFINITY : sum;
}

// The nearest first.
std::vector<View> NearViews(const Graph& model, const Tensor& values) {
  constexpr size_t kMostViews = 3;
  std::multimap<double, View> views;
  for (const Node& node : model.nodes()) {
    const Value value = node.output();
    if (!node.is_constant() || value.dtype() != DType::kF32 ||
        value.type().element_count() != values.size())
      continue;
    const auto reader = std::ranges::find_if(value.readers(), &Node::is_computed);
    if (reader == value.readers().end()) continue;
    const std::string& user = (*reader)->sources().front();
    // The importer has folded the Gather that picks from a table of positions.
    const bool was_folded =
        (*reader)->Is<Binary>() && node.Is<Constant>() && node.sources().back() != node.name();
    View view = {EvaluateConstant(value), 1, user, was_folded ? node.sources().back() : user};
    views.emplace(SampledDistance(values, view), view);
    if (values.type().rank() == 2 && value.rank() == 2 && value.shape()[0] == values.shape()[1]) {
      view.columns = values.shape()[1];
      views.emplace(SampledDistance(values, view), view);
    }
    while (views.size() > kMostViews) views.erase(std::prev(views.end()));
  }
  std::vector<View> near;
  near.reserve(views.size());
  for (const auto& [distance, view] : views) near.push_back(view);
  return near;
}

// How the rounded values lie about a constant's, in steps.
struct Fit {
  double count = 0;
  double beyond = 0;
  double largest = 0;
  double squares = 0;
  double sum = 0;
  double inwards = 0;
  // These three are not in steps.
  double error_squares = 0;
  double value_squares = 0;
  bool is_whole = true;

  void Add(double error, double right, double reach) {
    ++count;
    beyond += std::abs(error) <= reach ? 0 : 1;
    largest = std::max(largest, std::abs(error));
    squares += error * error;
    sum += error;
    inwards += right > 0 ? -error : error;
  }

  double Noise() const { return error_squares == 0 ? 0 : error_squares / value_squares; }

  // Positions that 16 bits cannot tell apart are more than rounded.
  bool IsRounding(bool is_half) const {
    return beyond == 0 && !(is_half && ((is_whole && count > 1) || IsTruncated()));
  }

  // Cutting digits off moves values towards 0 by half a step on average, and rounding by none.
  bool IsTruncated() const { return count >= 32 && inwards > 0.3 * count && largest <= 1; }

  // Tuning moves many weights a little, and no way more than another. Rounding alone leaves a mean
  // square of a twelfth of a step.
  bool LooksTuned() const {
    constexpr double kLeastCount = 64;
    constexpr double kMostRatio = 4;
    constexpr double kMostBias = 0.25;
    constexpr double kMostSteps = 8;
    return count >= kLeastCount && beyond > count / 50 && largest < kMostSteps &&
           12 * squares < kMostRatio * kMostRatio * count &&
           std::max(std::abs(sum), std::abs(inwards)) < kMostBias * count;
  }
};

Fit FitOf(std::span<const float> got, std::span<const float> rights, std::span<const float> steps,
          const std::function<double(int64_t index)>& reach, double floor) {
  Fit fit;
  for (int64_t i = 0; const double right : rights) {
    const double error = got[i] == right || IsClampedMask(got[i], right) ? 0 : got[i] - right;
    fit.Add(std::abs(error) <= floor ? 0 : error / std::abs(steps[i]), right,
            reach(i) + (floor / (std::abs(steps[i]) + 1e-60)));
    fit.error_squares += error * error;
    fit.value_squares += IsOrdinary(right) ? right * right : 0;
    fit.is_whole = fit.is_whole && right == std::floor(right) && std::abs(right) < INT32_MAX;
    ++i;
  }
  return fit;
}

// Whether much of the error is a factor or a shift for each set of codes with one scale. That is
// what a wrong scale or zero point leaves, and tuning does not.
bool GoesByScale(std::span<const float> got, std::span<const float> right,
                 std::span<const float> steps) {
  struct Sums {
    double count = 0;
    double errors = 0;
    double products = 0;
    double squares = 0;
  };
  std::unordered_map<float, Sums> sets;
  double all = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const double error = got[i] - right[i];
    Sums& sums = sets[steps[i]];
    sums = {sums.count + 1, sums.errors + error, sums.products + (error * right[i]),
            sums.squares + std::pow(right[i], 2)};
    all += error * error;
  }
  double explained = 0;
  for (const auto& [step, sums] : sets)
    explained += (std::pow(sums.errors, 2) / sums.count) +
                 (std::pow(sums.products, 2) / (sums.squares + 1e-300));
  const double by_chance = 2 * static_cast<double>(sets.size()) / static_cast<double>(got.size());
  return explained > (0.1 + by_chance) * all;
}

std::string KeyOf(const plain::Recipe& recipe) {
  constexpr size_t kMostHashed = 1 << 16;
  std::string key = recipe.Text();
  for (const Tensor& part : recipe.ingredients()) {
    const std::string_view bytes(static_cast<const char*>(part.data()), part.byte_size());
    key += fmt::format("; {} {}", part.type(),
                       bytes.size() > kMostHashed ? reinterpret_cast<uintptr_t>(bytes.data())
                                                  : std::hash<std::string_view>()(bytes));
  }
  return key;
}

}  // namespace

void Partners::Begin(const Graph& model) {
  model_ = &model;
  folded_.reset();
}

std::optional<Partner> Partners::OfCodes(Value real, bool has_half_scales) {
  return Remembered(real, "", [&] {
    const Node& node = real.producer();
    const DTypeTraits& type = TraitsOf(node.As<Dequantize>().from);
    const Tensor codes = EvaluateConstant(node.input(0));
    const Tensor scale = EvaluateConstant(node.input(1));
    const Tensor one = Tensor::Filled(codes.type(), 1);
    const Tensor steps =
        EvaluateOp(node.op(), {one, scale, Tensor::Filled({DType::kI32, {}}, 0)})[0];
    // Symmetric int4 gives its largest weights the last code, from a whole step away. A scale in 16
    // bits is off by a rounding, for each step that a code takes.
    const double slack =
        has_half_scales ? std::ldexp(1.0, std::min(type.bits, 8) - 10) + 0.01 : 0.01;
    const auto reach = [=, &type](int64_t index) {
      const int32_t code = codes.values<int32_t>()[index];
      return slack + (code == type.lowest || code == type.highest ? 1 : 0.5);
    };
    const Tensor values = EvaluateConstant(real);
    // The floor is for the arithmetic that made them, such as folding a batch norm.
    return Rounded{values, steps, reach, /*is_half=*/false, 1e-6 * LargestValue(values)};
  });
}

std::optional<Partner> Partners::OfHalves(Value literal, DType dtype, bool may_be_derived) {
  return Remembered(literal, fmt::format("{} {}", dtype, may_be_derived), [&] {
    const Tensor& values = literal.producer().As<Constant>().value;
    const int digits = TraitsOf(dtype).mantissa_bits;
    Tensor steps = values.Clone();
    // Converters also raise tiny values to 1e-7. A scalar that has become 0 guards nothing any
    // more.
    const float least =
        dtype == DType::kF16 && (values.size() > 1 || values.At(0) != 0) ? 0x1p-23F : 0x1p-133F;
    for (float& step : steps.mutable_values<float>())
      step = std::isnormal(step) ? std::max(least, std::ldexp(1.0F, std::ilogb(step) - digits))
                                 : least;
    // It may have come of a few operations in that type. A sum, such as a folded bias, is then off
    // by a rounding of its largest terms.
    const bool may_be_sum =
        may_be_derived && values.size() > 1 && values.size() == std::ranges::max(values.shape());
    return Rounded{values, steps,
                   [reach = may_be_derived ? 4 : 1](int64_t /*index*/) { return reach; },
                   /*is_half=*/true, may_be_sum ? std::ldexp(LargestValue(values), -digits) : 0};
  });
}

std::optional<Partner> Partners::Remembered(Value value, const std::string& kind,
                                            const std::function<Rounded()>& describe) {
  // A small literal may stand for a size, and so have another partner each time.
  constexpr int64_t kLeastRemembered = 64;
  if (value.type().element_count() < kLeastRemembered) return Search(describe());
  const plain::Recipe recipe(value);
  const std::string key = KeyOf(recipe) + kind;
  if (!known_.contains(key)) known_.emplace(key, Known{recipe.ingredients(), Search(describe())});
  return known_.at(key).partner;
}

const Graph& Partners::Folded() {
  if (!folded_)
    folded_ = Rewrite(*model_, {.passes = std::vector<std::string>{"RemoveIdentity",
                                                                   "FoldBatchNorm", "FuseConvBN"}})
                  .graph;
  return *folded_;
}

std::optional<Partner> Partners::Search(const Rounded& rounded) {
  const std::span got = rounded.values.values<float>();
  const std::span steps = rounded.steps.values<float>();
  std::optional<Partner> tuned;
  for (const bool folds : {false, true}) {
    for (const View& view : NearViews(folds ? Folded() : *model_, rounded.values)) {
      const Tensor value = view.columns == 1 ? view.values.Reshaped(rounded.values.shape())
                                             : EvaluateOp(Transpose{{1, 0}}, {view.values})[0];
      if (rounded.is_half && value == rounded.values) return std::nullopt;
      const Fit fit = FitOf(got, value.values<float>(), steps, rounded.reach, rounded.floor);
      Partner partner = {value, view.node, view.layer, fit.Noise()};
      if (fit.IsRounding(rounded.is_half)) return partner;
      if (!tuned && !rounded.is_half && value.type().rank() > 1 && fit.LooksTuned() &&
          !GoesByScale(got, value.values<float>(), steps))
        (tuned = partner)->is_tuned = true;
    }
  }
  return tuned;
}

}  // namespace netparity
