#include "benchmarks/fastrnns/eager_lstm.h"

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/fastrnns/onednn_lstm.h"

namespace netparity::bench {
namespace {

struct LayerResult {
  at::Tensor y;
  at::Tensor h;
  at::Tensor c;
};

// One layer's parameters.
using Parameters = std::function<const at::Tensor&(const std::string& name)>;
// `state.y` is the layer's input.
using LayerFunction = LayerResult (*)(const LstmSpec& spec, const Parameters& parameter,
                                      const LayerResult& state);

LayerResult LoopedLayer(const LstmSpec& spec, const Parameters& parameter,
                        const LayerResult& first) {
  LayerResult state = first;
  const auto normalized = [&](const at::Tensor& x, const std::string& which) {
    if (spec.norm == CellNorm::kNone) return x;
    const at::Tensor& gain = parameter("gain_" + which);
    const at::Tensor& bias = parameter("bias_" + which);
    if (spec.norm == CellNorm::kLayerNorm) return at::layer_norm(x, gain.sizes(), gain, bias);
    return x.sub(x.mean(-1, /*keepdim=*/true))
        .div(x.std(-1, /*unbiased=*/false, /*keepdim=*/true))
        .mul(gain)
        .add(bias);
  };
  std::vector<at::Tensor> steps;
  for (const at::Tensor& x : state.y.unbind()) {
    at::Tensor sum = normalized(x.mm(parameter("w_ih").t()), "i")
                         .add(normalized(state.h.mm(parameter("w_hh").t()), "h"));
    if (spec.norm == CellNorm::kNone) sum = sum.add(parameter("b_ih")).add(parameter("b_hh"));
    const std::vector<at::Tensor> gates = sum.chunk(4, 1);
    state.c = normalized(
        gates[1].sigmoid().mul(state.c).add(gates[0].sigmoid().mul(gates[2].tanh())), "c");
    state.h = steps.emplace_back(gates[3].sigmoid().mul(state.c.tanh()));
  }
  return {at::stack(steps), state.h, state.c};
}

LayerResult BuiltInLayer(const LstmSpec& /*spec*/, const Parameters& parameter,
                         const LayerResult& state) {
  if (at::globalContext().userEnabledMkldnn() && state.y.is_cpu()) {
    const std::vector<at::Tensor> results =
        OneDnnLstm(state.y, state.h, state.c, parameter("w_ih"), parameter("w_hh"),
                   parameter("b_ih").add(parameter("b_hh")));
    return {results[0], results[1], results[2]};
  }
  const auto [y, h, c] =
      at::lstm(state.y, {state.h.unsqueeze(0), state.c.unsqueeze(0)},
               {parameter("w_ih"), parameter("w_hh"), parameter("b_ih"), parameter("b_hh")},
               /*has_biases=*/true, /*num_layers=*/1, /*dropout=*/0, /*train=*/true,
               /*bidirectional=*/false, /*batch_first=*/false);
  return {y, h.squeeze(0), c.squeeze(0)};
}

LayerResult OneAtATime(const LstmSpec& spec, const Parameters& parameter, const LayerResult& all) {
  std::array<std::vector<at::Tensor>, 3> parts;
  for (int64_t i = 0; i < spec.batch; ++i) {
    const auto [y, h, c] = LoopedLayer(spec, parameter,
                                       {all.y.narrow(1, i, 1).narrow(0, 0, spec.lengths[i]),
                                        all.h.narrow(0, i, 1), all.c.narrow(0, i, 1)});
    parts[0].push_back(at::constant_pad_nd(y, {0, 0, 0, 0, 0, spec.steps - spec.lengths[i]}));
    parts[1].push_back(h);
    parts[2].push_back(c);
  }
  return {at::cat(parts[0], 1), at::cat(parts[1]), at::cat(parts[2])};
}

// LibTorch gives packed sequences to cuDNN but not to oneDNN. So they are sorted, longest first,
// and each run of steps with one batch size is a call of its own.
LayerResult Packed(const LstmSpec& spec, const Parameters& parameter, const LayerResult& all) {
  Ints order = Iota(spec.batch);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t i) { return spec.lengths[i]; });
  const auto indices = [&](const Ints& values) {
    return libtorch::ToAten(Tensor::Of({spec.batch}, values)).to(all.y.device());
  };
  const at::Tensor x = all.y.index_select(1, indices(order));
  at::Tensor h = all.h.index_select(0, indices(order));
  at::Tensor c = all.c.index_select(0, indices(order));
  std::vector<at::Tensor> runs;
  for (int64_t active = spec.batch, start = 0; active > 0; --active) {
    const int64_t end = spec.lengths[order[active - 1]];
    if (end == start) continue;
    const LayerResult run =
        BuiltInLayer(spec, parameter,
                     {x.slice(0, std::exchange(start, end), end).narrow(1, 0, active),
                      h.narrow(0, 0, active), c.narrow(0, 0, active)});
    runs.push_back(at::constant_pad_nd(run.y, {0, 0, 0, spec.batch - active}));
    h = at::cat({run.h, h.slice(0, active)});
    c = at::cat({run.c, c.slice(0, active)});
  }
  const at::Tensor back = indices(InversePermutation(order));
  return {at::cat(runs).index_select(1, back), h.index_select(0, back), c.index_select(0, back)};
}

// Not LibTorch's own dropout, whose masks no other runner could repeat.
at::Tensor Dropped(const at::Tensor& x, const Dropout& dropout, const at::Tensor& seed) {
  Tensor mask(TensorType{DType::kBool, x.sizes().vec()});
  dropout.FillMask(seed.item<int64_t>(), mask.mutable_values<bool>());
  return x.mul(libtorch::ToAten(mask).to(x.device())).div(1.0 - dropout.ratio);
}

EagerFunction Stack(const LstmSpec& spec, LayerFunction run_layer) {
  return [=](const EagerTensors& inputs) -> EagerTensors {
    LayerResult state = {inputs.at("x")};
    for (int64_t layer = 0; layer < spec.layers; ++layer) {
      const auto first = [&](const char* name) {
        return spec.keeps_steps ? inputs.at(name)[layer] : inputs.at(name);
      };
      if (layer > 0 && spec.dropout > 0)
        state.y = Dropped(state.y, {spec.dropout, layer}, inputs.at("seed"));
      state = run_layer(spec,
                        [&](const std::string& name) -> const at::Tensor& {
                          return inputs.at(name + "." + std::to_string(layer));
                        },
                        {state.y, first("h0"), first("c0")});
    }
    if (!spec.keeps_steps) return {{"h", state.h}, {"c", state.c}};
    return {{"y", state.y}, {"h", state.h.unsqueeze(0)}, {"c", state.c.unsqueeze(0)}};
  };
}

}  // namespace

EagerFunction LoopedLstm(const LstmSpec& spec) {
  return Stack(spec, spec.lengths.empty() ? LoopedLayer : OneAtATime);
}

EagerFunction BuiltInLstm(const LstmSpec& spec) {
  return Stack(spec, spec.lengths.empty() ? BuiltInLayer : Packed);
}

EagerFunction WithIdleLayerNorms(EagerFunction lstm, const LstmSpec& spec) {
  return [lstm = std::move(lstm), spec](const EagerTensors& inputs) {
    EagerTensors outputs = lstm(inputs);
    const at::Tensor gates = outputs.at("c").repeat({1, 1, 4});
    for (int64_t step = 0; step < spec.steps; ++step) {
      for (int product = 0; product < 2; ++product) at::layer_norm(gates, {4 * spec.hidden_size});
      outputs["c"] = at::layer_norm(outputs.at("c"), {spec.hidden_size});
    }
    return outputs;
  };
}

}  // namespace netparity::bench
