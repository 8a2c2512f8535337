#include "benchmarks/fastrnns/registry.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/common/answer_key.h"
#include "benchmarks/fastrnns/eager_lstm.h"
#include "check/data/inputs.h"
#include "graph/error.h"
#include "models/models.h"
#include "rewrite/gradients/trainable.h"

namespace netparity::bench {
namespace {

constexpr uint32_t kSeed = 17;

enum class Engine : std::uint8_t { kBuiltIn, kLoop, kCompiled };

// How a variant differs from a one-layer LSTM with the weights of nn.LSTM.
struct Variant {
  LstmSpec spec = {};
  bool all_layers = false;
  bool normal_weights = false;
  bool variable_lengths = false;
};

LstmSpec SpecOf(const Variant& variant, const Sizes& sizes) {
  LstmSpec spec = variant.spec;
  spec.steps = sizes.steps;
  spec.layers = variant.all_layers ? sizes.layers : 1;
  spec.input_size = sizes.input_size;
  spec.hidden_size = sizes.hidden_size;
  spec.batch = sizes.batch;
  if (variant.variable_lengths) {
    spec.lengths =
        RandomTensor({DType::kI64, {sizes.batch}},
                     {static_cast<double>(sizes.shortest), static_cast<double>(sizes.longest)},
                     kSeed)
            .ToInts();
    spec.steps = std::ranges::max(spec.lengths);
  }
  return spec;
}

Tensor InitialValue(Value input, const Variant& variant, const LstmSpec& spec) {
  const std::string& name = input.name();
  const auto seed = static_cast<uint32_t>(kSeed + input.id());
  if (name == "seed") return Tensor::Of<int64_t>({}, {kSeed});
  if (name.starts_with("gain_") || name.starts_with("bias_"))
    return Tensor::Filled(input.type(), name.starts_with("gain_") ? 1 : 0);
  if (variant.normal_weights || name == "x" || name == "h0" || name == "c0")
    return NormalTensor(input.shape(), seed);
  const double limit = 1 / std::sqrt(static_cast<double>(spec.hidden_size));
  return RandomTensor(input.type(), {-limit, limit}, seed);
}

Created CreateLstm(Engine engine, const Variant& variant, const Sizes& sizes) {
  const LstmSpec spec = SpecOf(variant, sizes);
  Created created = {.workload = {LstmModel(spec)},
                     .counterpart = engine == Engine::kBuiltIn || spec.norm != CellNorm::kNone
                                        ? LoopedLstm(spec)
                                        : BuiltInLstm(spec)};
  Workload& workload = created.workload;
  for (const Value input : workload.graph.inputs())
    workload.inputs.emplace(input.name(), InitialValue(input, variant, spec));
  for (const auto& [name, shape] : LstmParameters(spec)) workload.parameters.push_back(name);
  if (engine != Engine::kCompiled)
    created.eager = engine == Engine::kBuiltIn ? BuiltInLstm(spec) : LoopedLstm(spec);
  return created;
}

Created CreateLayerNormBound(const Sizes& sizes) {
  const Variant variant = {.all_layers = true};
  Created created = CreateLstm(Engine::kBuiltIn, variant, sizes);
  created.workload.parameters.clear();
  for (EagerFunction* function : {&created.eager, &created.counterpart})
    *function = WithIdleLayerNorms(*function, SpecOf(variant, sizes));
  return created;
}

Created CreateResNet(Graph (*build)(int64_t), Engine engine, const Sizes& sizes) {
  const Graph model = build(sizes.images);
  Trainable trainable = ForTraining(model);
  trainable.state.emplace("data", NormalTensor(model.inputs()[0].shape(), kSeed));
  const EagerFunction eager = Eagerly(model, /*training=*/true);
  return {{std::move(trainable.graph), trainable.state, trainable.parameters},
          engine == Engine::kCompiled ? nullptr : eager,
          eager};
}

// Gives whether the check was too weak.
bool Verify(const RunnerEntry& entry, const Sizes& sizes, at::Device device, Verified& verified) {
  Created created = entry.create(sizes);
  if (!created.eager && !device.is_cpu()) FailUnsupported("our pipeline compiles only for the CPU");
  const AnswerKey key(created.workload, created.counterpart);
  entry.scope([&] {
    verified.runner = created.eager ? MakeEagerRunner(created.workload, created.eager, {device})
                                    : MakeCompiledRunner(created.workload);
    if (const std::optional<std::string> fault = key.FindFault(*verified.runner))
      FailInternal("{}", *fault);
  });
  verified.workload = std::move(created.workload);
  return key.is_chaotic();
}

}  // namespace

std::span<const RunnerEntry> AllRunners() {
  using enum Engine;
  const auto lstm = [](Engine engine, const Variant& variant) {
    return std::bind_front(CreateLstm, engine, variant);
  };
  static const auto kRunners = std::to_array<RunnerEntry>({
      {"cudnn", lstm(kBuiltIn, {.all_layers = true}), WithVendor},
      {"cudnn_dropout", lstm(kBuiltIn, {.spec = {.dropout = 0.4F}, .all_layers = true}),
       WithVendor},
      {"cudnn_layernorm", CreateLayerNormBound, WithVendor},
      {"vl_cudnn", lstm(kBuiltIn, {.all_layers = true, .variable_lengths = true}), WithVendor},
      {"aten", lstm(kBuiltIn, {.all_layers = true}), WithoutVendor},
      {"py", lstm(kLoop, {}), WithVendor},
      {"vl_py", lstm(kLoop, {.variable_lengths = true}), WithVendor},
      {"jit", lstm(kCompiled, {}), WithoutVendor},
      {"jit_premul", lstm(kCompiled, {.spec = {.premultiplies = true}}), WithoutVendor},
      {"jit_premul_bias", lstm(kCompiled, {.spec = {.premultiplies = true, .preadds_bias = true}}),
       WithoutVendor},
      {"jit_simple", lstm(kCompiled, {.spec = {.keeps_steps = false}}), WithoutVendor},
      {"jit_multilayer", lstm(kCompiled, {.all_layers = true}), WithoutVendor},
      {"jit_layernorm",
       lstm(kCompiled, {.spec = {.norm = CellNorm::kLayerNorm}, .normal_weights = true}),
       WithoutVendor},
      {"jit_layernorm_decom",
       lstm(kCompiled, {.spec = {.norm = CellNorm::kSpelledOut}, .normal_weights = true}),
       WithoutVendor},
      {"jit_dropout",
       lstm(kCompiled, {.spec = {.dropout = 0.4F}, .all_layers = true, .normal_weights = true}),
       WithoutVendor},
      {"vl_jit", lstm(kCompiled, {.variable_lengths = true}), WithoutVendor},
      {"resnet18", std::bind_front(CreateResNet, ResNet18, kLoop), WithVendor},
      {"resnet18_jit", std::bind_front(CreateResNet, ResNet18, kCompiled), WithoutVendor},
      {"resnet50", std::bind_front(CreateResNet, ResNet50, kLoop), WithVendor},
      {"resnet50_jit", std::bind_front(CreateResNet, ResNet50, kCompiled), WithoutVendor},
  });
  return kRunners;
}

std::vector<const RunnerEntry*> FindRunners(const std::vector<std::string>& names) {
  std::vector<const RunnerEntry*> entries;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(AllRunners(), name, &RunnerEntry::name);
    Require(found != AllRunners().end(), "unknown runner {}; there are {}", name,
            fmt::join(std::views::transform(AllRunners(), &RunnerEntry::name), ", "));
    entries.push_back(&*found);
  }
  return entries;
}

Verified CreateAndVerify(const RunnerEntry& entry, const Sizes& sizes, at::Device device) {
  Verified verified;
  // With normal weights a long LSTM is chaotic, so the same kernels are held to a few steps as
  // well.
  if (Verify(entry, sizes, device, verified) && verified.workload.inputs.contains("h0")) {
    Sizes few_steps = sizes;
    few_steps.steps = 2;
    if (Verified short_run; Verify(entry, few_steps, device, short_run))
      FailInternal("it is too chaotic to be checked");
  }
  return verified;
}

}  // namespace netparity::bench
