#include "check/copies/loss_meter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "check/numerics/bf16.h"
#include "check/search/budget.h"
#include "graph/error.h"
#include "graph/support/random.h"
#include "kernels/libtorch/evaluate.h"

namespace netparity {
namespace {

using Kind = Rounding::Kind;

// For all the runs that rank the layers.
constexpr double kRankingWork = 1e12;
constexpr size_t kMostKept = 8;

bool IsLayer(const Rounding& site) { return site.partner && site.partner->value.type().rank() > 1; }

std::set<std::string> LayersWithWeights(const RoundedCopy& copy) {
  std::set<std::string> layers;
  for (const Rounding& site : copy.roundings) {
    if (IsLayer(site)) layers.insert(site.layer);
  }
  return layers;
}

// A mask is meant to lie far below any range.
bool IsSignal(double value) { return std::isfinite(value) && value > -9000; }

std::optional<std::string> Excess(const OutputLoss& output, const LossBudget& budget) {
  const Accuracy& got = output.accuracy;
  const auto text = [&](std::string_view what, double value, double limit) {
    return fmt::format(
        "only rounding differs, but the {} of {} is {:.6g}, against a budget of {:g}", what,
        output.name, value, limit);
  };
  if (got.spoilt > 0 && budget != LossBudget())
    return fmt::format("rounding leaves {} values of {} not finite", got.spoilt, output.name);
  if (budget.least_cosine && got.cosine() < *budget.least_cosine)
    return text("cosine", got.cosine(), *budget.least_cosine);
  if (budget.least_top_share && got.top_share() < *budget.least_top_share)
    return text("top-1 agreement", got.top_share(), *budget.least_top_share);
  if (budget.most_error && got.relative_error() > *budget.most_error)
    return text("relative error", got.relative_error(), *budget.most_error);
  if (budget.most_divergence && got.divergence() > *budget.most_divergence)
    return text("KL divergence", got.divergence(), *budget.most_divergence);
  return std::nullopt;
}

// Right layers have had 17 dB or more, and 2% saturated or less.
void Doubt(const Loss& loss, const std::set<std::string>& accepted, CheckResult& result) {
  constexpr double kLeastDecibels = 10;
  constexpr double kMostSaturated = 0.1;
  const std::string_view cure =
      loss.has_given_inputs
          ? "calibrate it again on such inputs, or --accept the node"
          : "give real inputs with --inputs, calibrate it again, or keep it in float";
  for (const OutputLoss& output : loss.outputs) {
    if (output.accuracy.spoilt > 0)
      result.doubts.push_back(fmt::format("rounding leaves {} values of {} not finite",
                                          output.accuracy.spoilt, output.name));
  }
  for (const LayerLoss& layer : loss.layers) {
    const double least = layer.saturated > kMostSaturated ? 3 * kLeastDecibels : kLeastDecibels;
    if (layer.signal_to_noise >= least || accepted.contains(layer.node)) continue;
    result.doubts.push_back(
        fmt::format("at {}, the signal is {:.1f} dB above the rounding, and {:.1f}% of it is "
                    "saturated, so its range may be wrong; {}",
                    layer.node, layer.signal_to_noise, 100 * layer.saturated, cure));
    return;
  }
}

}  // namespace

NamedTensors LossMeter::RunAndWatch(const RoundedCopy& copy, const NamedTensors& inputs) {
  std::set<std::string_view> watched;
  for (const Rounding& site : copy.roundings) watched.insert(site.value);
  const auto measure = [&](const std::string& name, const Tensor& x, const Tensor& rounded,
                           const Tensor* steps) {
    if (x.dtype() != DType::kF32 || rounded.dtype() != DType::kF32) return;
    Site& site = sites_[name];
    for (size_t i = 0; const double right : x.values<float>()) {
      const double error = rounded.values<float>()[i] - right;
      if (IsSignal(right) && std::isfinite(error)) {
        site = {
            site.errors + (error * error), site.squares + (right * right), site.count + 1,
            site.saturated +
                (steps != nullptr && std::abs(error) > std::abs(steps->values<float>()[i]) ? 1
                                                                                           : 0)};
      }
      ++i;
    }
  };
  return EvaluateWith(copy.graph, inputs, Precision::kDeclared,
                      [&](const Node& node, const Tensors& operands) {
                        Tensors results = EvaluateOp(node.op(), operands);
                        if (node.Is<Confine>() && watched.contains(node.name()))
                          measure(node.name(), operands[0], results[0], nullptr);
                        if (!node.Is<Quantize>()) return results;
                        const Tensor real = EvaluateOp(Dequantize{node.As<Quantize>().to},
                                                       {results[0], operands[1], operands[2]})[0];
                        const Tensor steps = EvaluateOp(Expand{real.shape()}, {operands[1]})[0];
                        for (const Node* reader : node.output().readers())
                          measure(reader->name(), operands[0], real, &steps);
                        return results;
                      });
}

void LossMeter::Add(const Graph& model, const std::shared_ptr<const RoundedCopy>& copy,
                    const NamedTensors& inputs) {
  const NamedTensors expected = Evaluate(model, inputs);
  const NamedTensors got = RunAndWatch(*copy, inputs);
  for (const auto& [name, value] : model.outputs()) {
    if (!got.contains(name) || got.at(name).shape() != value.shape()) continue;
    if (const Comparison comparison =
            tolerance_ ? CompareAllClose(got.at(name), expected.at(name), *tolerance_)
                       : Comparison();
        !comparison.agrees() && !past_tolerance_)
      past_tolerance_ = {Culprit::kRounding,
                         "",
                         {value.producer().sources(), name, comparison},
                         "only rounding differs, but by more than the tolerance"};
    if (!IsFloat(value.dtype())) continue;
    auto output = std::ranges::find(outputs_, name, &OutputLoss::name);
    if (output == outputs_.end()) output = outputs_.insert(output, {name});
    AddAccuracy(got.at(name), expected.at(name), output->accuracy);
  }
  ++sample_count_;
  const double work = search::WorkOf(model);
  const auto runs = static_cast<double>(LayersWithWeights(*copy).size() + kMostKept);
  if (!ranked_.empty() && (ranked_work_ + work) * runs > kRankingWork) return;
  ranked_.push_back({copy, inputs, expected});
  ranked_work_ += work;
}

std::vector<LayerLoss> LossMeter::Layers() const {
  std::vector<LayerLoss> layers;
  std::vector<double> noises;
  std::unordered_map<std::string, size_t> places;
  std::set<std::string> listed;
  for (const Rounding& site : ranked_.at(0).copy->roundings) {
    const Site seen = sites_.contains(site.value) ? sites_.at(site.value) : Site();
    // A bias may be tiny beside the sums that it joins.
    if (site.partner && !IsLayer(site)) continue;
    const auto [place, is_new] = places.emplace(site.layer, layers.size());
    if (is_new) layers.push_back({site.layer});
    noises.resize(layers.size());
    noises[place->second] +=
        site.partner ? site.partner->noise : seen.errors / (seen.squares + 1e-300);
    layers[place->second].saturated =
        std::max(layers[place->second].saturated, seen.saturated / std::max(seen.count, 1.0));
    layers[place->second].signal_to_noise = -10 * std::log10(noises[place->second]);
    if (site.kind != Kind::kHalves) listed.insert(site.layer);
  }
  // Every node in 16 bits rounds a little. It is of note only if its values underflow.
  constexpr double kQuiet = 30;
  std::erase_if(layers, [&](const LayerLoss& layer) {
    return !listed.contains(layer.node) && layer.signal_to_noise > kQuiet;
  });
  return layers;
}

double LossMeter::ErrorWith(const std::function<bool(const Rounding&)>& stays) const {
  ByName<Accuracy> outputs;
  for (const Sample& sample : ranked_) {
    for (const auto& [name, got] : Evaluate(sample.copy->Unrounded(stays), sample.inputs)) {
      if (IsFloat(got.dtype()) && sample.expected.contains(name))
        AddErrors(got, sample.expected.at(name), outputs[name]);
    }
  }
  double squares = 0;
  for (const auto& [name, accuracy] : outputs)
    squares += accuracy.exact_squares > 0 ? accuracy.error_squares / accuracy.exact_squares : 0;
  return std::sqrt(squares / static_cast<double>(std::max<size_t>(outputs.size(), 1)));
}

// By what each costs the outputs alone, which foretells more than its signal to noise does.
void LossMeter::Rank(Loss& loss) const {
  const std::set<std::string> with_weights = LayersWithWeights(*ranked_.at(0).copy);
  std::vector<LayerLoss*> layers;
  for (LayerLoss& layer : loss.layers) {
    if (with_weights.contains(layer.node)) layers.push_back(&layer);
  }
  std::ranges::stable_sort(layers, {}, &LayerLoss::signal_to_noise);
  layers.resize(std::min(layers.size(),
                         std::max(kMostKept, static_cast<size_t>(kRankingWork / ranked_work_))));
  for (LayerLoss* layer : layers)
    layer->error_alone = ErrorWith(
        [&](const Rounding& site) { return site.goes_with_layer && site.layer == layer->node; });
  std::ranges::stable_sort(layers, std::greater(), &LayerLoss::error_alone);
  std::set<std::string> kept;
  const auto stays = [&](const Rounding& site) {
    return !site.goes_with_layer || !kept.contains(site.layer);
  };
  loss.ranked_error = ErrorWith(stays);
  for (size_t i = 0; i < std::min(layers.size(), kMostKept); ++i) {
    kept.insert(layers[i]->node);
    loss.to_keep.push_back({layers[i]->node, ErrorWith(stays)});
  }
}

void LossMeter::Judge(const LossBudget& budget, const std::set<std::string>& accepted,
                      bool has_given_inputs, CheckResult& result) const {
  Loss& loss = result.loss.emplace(Loss{.samples = sample_count_,
                                        .has_given_inputs = has_given_inputs,
                                        .outputs = outputs_,
                                        .layers = Layers()});
  std::set<std::string> types;
  for (const Rounding& site : ranked_.at(0).copy->roundings) {
    if (site.type != DType::kI32) types.insert(std::string(format_as(site.type)));
  }
  loss.types.assign(types.begin(), types.end());
  Rank(loss);
  Doubt(loss, accepted, result);
  result.blame = past_tolerance_;
  for (const OutputLoss& output : outputs_) {
    const std::optional<std::string> excess = Excess(output, budget);
    if (excess && !result.blame)
      result.blame = {Culprit::kRounding, "", {{}, output.name, {INFINITY}}, *excess};
  }
  if (result.blame && !loss.to_keep.empty()) result.blame->site.nodes = {loss.to_keep[0].node};
  result.Conclude();
}

NamedTensors LikeCalibrated(const RoundedCopy& copy, NamedTensors ordinary,
                            const InputOptions& options, uint64_t sample) {
  Random random(options.seed, 0xCA11B + sample);
  for (const std::string& name : copy.calibrated) {
    if (options.given.contains(name) || options.ranges.contains(name) ||
        ordinary.at(name).dtype() != DType::kF32)
      continue;
    const auto [low, high] = copy.limits.at(name);
    Tensor& values = ordinary.at(name) = Tensor(ordinary.at(name).type());
    for (float& value : values.mutable_values<float>()) {
      constexpr int kTerms = 4;
      double sum = 0;
      for (int term = 0; term < kTerms; ++term) sum += random.Uniform(low, high);
      value = static_cast<float>(sum / kTerms);
    }
  }
  return ordinary;
}

}  // namespace netparity
