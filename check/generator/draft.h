// A graph in the making, and the motifs that it is made of.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "check/generator/generator.h"
#include "graph/builder.h"

namespace netparity {

// Computes each node as it is emitted, so that values that have grown large are not built upon.
class Draft final : public Builder {
 public:
  Draft(GeneratedGraph& result, const Choices& choices)
      : Builder(result.graph), result_(&result), choices_(&choices) {}

  Values EmitAll(Op op, Values inputs) override;

  int64_t Pick(int64_t least, int64_t most) const { return choices_->pick(least, most); }
  // Shrinks towards false.
  bool OneIn(int64_t count) const { return Pick(1, count) == count; }
  template <typename T>
  T PickOf(std::initializer_list<T> options) const {
    return options.begin()[Pick(0, std::ssize(options) - 1)];
  }

  Value Given(Tensor tensor);
  Value NewInput(const Shape& shape, double low = -2, double high = 2);
  Value NewConstant(const Shape& shape, double low, double high);
  // Now and then one that is in use already, or an input.
  Value Parameter(const Shape& shape, double low = -1, double high = 1);
  // Now and then of a high rank.
  Value Scalar(double value);

  // A float32 value of sane size that depends on an input; mostly the latest.
  Value Any() const;
  // One of that shape, new if need be.
  Value Like(const Shape& shape);
  const Values& usable() const { return usable_; }

  // From now on, some tensors hold a NaN or an infinity.
  void AllowNonFinite() { non_finite_ = true; }

 private:
  Tensor RandomValues(const Shape& shape, double low, double high) const;

  GeneratedGraph* result_;
  const Choices* choices_;
  std::unordered_map<size_t, Tensor> tensors_;
  Values usable_;
  std::map<std::tuple<Shape, double, double>, Value> parameters_;
  bool non_finite_ = false;
};

// Each adds a few nodes behind x, or gives x back if it does not suit them.
using Motif = Value (*)(Draft& d, Value x);
// A layer, with some of what passes fold or fuse into one.
Value LayerMotif(Draft& d, Value x);
// Spelled-out layer norm, GELU, SiLU, HardSwish or attention, or something just like it.
Value FormulaMotif(Draft& d, Value x);
// Moves, pools, joins, twins and arithmetic.
Value PlumbingMotif(Draft& d, Value x);
// Any function of one element, or an operator that ranks, scatters, samples or narrows.
Value ChoiceMotif(Draft& d, Value x);

// A layer with codes for weights, and perhaps for its input.
Value QuantizedMotif(Draft& d, Value x);
// The parts of a language model.
Value DecoderMotif(Draft& d, Value x);

// Steps that a backend may join, on a new image with enough channels for its vector kernels.
Value ImageMotif(Draft& d, Value x);

Unary PickActivation(Draft& d);

}  // namespace netparity
