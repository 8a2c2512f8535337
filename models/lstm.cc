#include "models/lstm.h"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/analysis/verifier.h"
#include "graph/ops/recurrence.h"

namespace netparity {
namespace {

using recurrence::Advance;
using recurrence::Item;
using recurrence::Stacked;
using recurrence::State;

Value WithFirstAxis(Builder& b, Value matrix, int64_t count) {
  return b.Reshaped(matrix, {count, matrix.shape()[0] / count, matrix.shape()[1]});
}

class LstmBuilder {
 public:
  LstmBuilder(Graph& graph, const LstmSpec& spec) : b_(graph), spec_(&spec) {
    for (const auto& [name, shape] : LstmParameters(spec))
      parameters_.emplace(name, graph.AddInput(name, {DType::kF32, shape}));
  }

  Builder& b() { return b_; }

  // Gives every h, and leaves the last state in `state`.
  Value Layer(Value x, State& state, int64_t layer) {
    suffix_ = "." + std::to_string(layer);
    const bool is_plain = spec_->norm == CellNorm::kNone;
    if (spec_->premultiplies) x = b_.Emit(Linear{}, {x, Parameter("w_ih")});
    if (spec_->preadds_bias) x = b_.Add(x, Parameter("b_ih"));
    Values steps;
    for (int64_t t = 0; t < x.shape()[0]; ++t) {
      const Value from_x = spec_->premultiplies
                               ? Item(b_, x, t)
                               : b_.Emit(Linear{}, {Item(b_, x, t), Parameter("w_ih")});
      Value gates = b_.Add(Normalized(from_x, "i"),
                           Normalized(b_.Emit(Linear{}, {state.h, Parameter("w_hh")}), "h"));
      if (is_plain && !spec_->preadds_bias) gates = b_.Add(gates, Parameter("b_ih"));
      if (is_plain) gates = b_.Add(gates, Parameter("b_hh"));
      state = Advance(b_, gates, state.c, [&](Value c) { return Normalized(c, "c"); });
      steps.push_back(state.h);
    }
    return Stacked(b_, steps);
  }

 private:
  Value Parameter(const std::string& name) const { return parameters_.at(name + suffix_); }

  Value Normalized(Value x, const std::string& which) {
    if (spec_->norm == CellNorm::kNone) return x;
    const Value gain = Parameter("gain_" + which);
    const Value bias = Parameter("bias_" + which);
    if (spec_->norm == CellNorm::kLayerNorm) return b_.Emit(LayerNorm{}, {x, gain, bias});
    const Reduce mean = {ReduceKind::kMean, {1}};
    const Value centred = b_.Sub(x, b_.Emit(mean, {x}));
    const Value deviation = b_.Apply(UnaryKind::kSqrt, b_.Emit(mean, {b_.Mul(centred, centred)}));
    return b_.Add(b_.Mul(b_.Div(centred, deviation), gain), bias);
  }

  Builder b_;
  const LstmSpec* spec_;
  std::map<std::string, Value> parameters_;
  std::string suffix_;
};

// Gives y, h and c.
Values OneAtATime(LstmBuilder& lstm, const LstmSpec& spec, Value x, const State& first,
                  int64_t layer) {
  Builder& b = lstm.b();
  std::array<Values, 3> results;
  for (int64_t i = 0; i < spec.batch; ++i) {
    State state = {b.Sliced(first.h, 0, i, 1), b.Sliced(first.c, 0, i, 1)};
    const Value y = lstm.Layer(b.Sliced(b.Sliced(x, 1, i, 1), 0, 0, spec.lengths[i]), state, layer);
    results[0].push_back(
        b.Emit(Pad{{0, 0, 0}, {spec.steps - spec.lengths[i], 0, 0}}, {y, b.ScalarLike(y, 0)}));
    results[1].push_back(state.h);
    results[2].push_back(state.c);
  }
  return {b.Emit(Concat{1}, results[0]), b.Emit(Concat{0}, results[1]),
          b.Emit(Concat{0}, results[2])};
}

}  // namespace

std::vector<std::pair<std::string, Shape>> LstmParameters(const LstmSpec& spec) {
  const int64_t hidden = spec.hidden_size;
  std::vector<std::pair<std::string, Shape>> parameters;
  for (int64_t layer = 0; layer < spec.layers; ++layer) {
    const auto add = [&](const std::string& name, Shape shape) {
      parameters.emplace_back(name + "." + std::to_string(layer), std::move(shape));
    };
    add("w_ih", {4 * hidden, layer == 0 ? spec.input_size : hidden});
    add("w_hh", {4 * hidden, hidden});
    if (spec.norm == CellNorm::kNone) {
      add("b_ih", {4 * hidden});
      add("b_hh", {4 * hidden});
      continue;
    }
    for (const std::string which : {"i", "h", "c"}) {
      for (const char* role : {"gain_", "bias_"})
        add(role + which, {which == "c" ? hidden : 4 * hidden});
    }
  }
  return parameters;
}

Graph LstmModel(const LstmSpec& spec) {
  Graph graph;
  LstmBuilder lstm(graph, spec);
  Builder& b = lstm.b();
  Value x = graph.AddInput("x", {DType::kF32, {spec.steps, spec.batch, spec.input_size}});
  const TensorType states = {DType::kF32, spec.keeps_steps
                                              ? Shape{spec.layers, spec.batch, spec.hidden_size}
                                              : Shape{spec.batch, spec.hidden_size}};
  const State given = {graph.AddInput("h0", states), graph.AddInput("c0", states)};
  const std::optional<Value> seed =
      spec.dropout > 0 ? std::optional(graph.AddInput("seed", {DType::kI64, {}})) : std::nullopt;
  State state = given;
  for (int64_t layer = 0; layer < spec.layers; ++layer) {
    if (spec.keeps_steps) state = {Item(b, given.h, layer), Item(b, given.c, layer)};
    if (layer > 0 && seed) x = b.Emit(Dropout{spec.dropout, layer}, {x, *seed});
    if (spec.lengths.empty()) {
      x = lstm.Layer(x, state, layer);
    } else {
      const Values results = OneAtATime(lstm, spec, x, state, layer);
      x = results[0];
      state = {results[1], results[2]};
    }
  }
  if (spec.keeps_steps) graph.AddOutput("y", x);
  graph.AddOutput("h", spec.keeps_steps ? WithFirstAxis(b, state.h, 1) : state.h);
  graph.AddOutput("c", spec.keeps_steps ? WithFirstAxis(b, state.c, 1) : state.c);
  graph.RemoveUnusedNodes();
  Verify(graph);
  return graph;
}

}  // namespace netparity
