// How each ONNX operator is spelled in the graph, with its meaning at the model's opset.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/onnx/operators/attributes.h"
#include "graph/builder.h"

namespace netparity::onnx {

// One node of a model, as its lowering sees it.
struct Site {
  Builder& b;
  Attributes& attributes;
  int64_t opset;
  // An empty name in the file is none here.
  std::vector<std::optional<Value>> inputs;
  size_t output_count;
  // The values of an input that decides a shape. The model is specialised for them.
  std::function<Tensor(Value)> known;
  std::function<void(const std::string&)> note;

  std::optional<Value> optional_input(size_t index) const {
    return index < inputs.size() ? inputs[index] : std::nullopt;
  }
  // These throw if an input is missing.
  Value input(size_t index = 0) const;
  Values all_inputs() const;

  // The attribute `axis`, resolved against `rank`.
  int64_t Axis(int64_t otherwise, int64_t rank) const {
    return ResolveAxis(attributes.Int("axis", otherwise), rank);
  }

  // A list that was an attribute until it became input `index` at opset `since`.
  std::optional<Ints> MovedInts(std::string_view attribute, size_t index, int64_t since) const;
  Ints RequiredMovedInts(std::string_view attribute, size_t index, int64_t since) const;
};

struct Operator {
  std::string_view type;
  size_t most_inputs;
  // Gives a value for each output. Those past its last are refused if anything reads them.
  Values (*lower)(const Site&);
};

inline constexpr size_t kMany = SIZE_MAX;

std::span<const Operator> ElementwiseOperators();
std::span<const Operator> GeneratorOperators();
std::span<const Operator> IndexingOperators();
std::span<const Operator> NormalizationOperators();
std::span<const Operator> ProductOperators();
std::span<const Operator> RecurrentOperators();
std::span<const Operator> ReductionOperators();
std::span<const Operator> ResizeOperators();
std::span<const Operator> ShapeOperators();
std::span<const Operator> SpatialOperators();

// Each counted from the start, in the order given. Throws on a repeat.
Ints ResolveAxes(Ints axes, int64_t rank);

// Picks those positions along an axis.
Value Take(Builder& b, Value x, int64_t axis, const Ints& positions);

// The value of a tensor that must hold just one.
double OnlyValue(const Tensor& tensor);

}  // namespace netparity::onnx
