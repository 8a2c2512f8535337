// How each ONNX operator is spelled in the graph, with its meaning at the model's opset.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/model.h"
#include "formats/onnx/operators/attributes.h"
#include "graph/builder.h"

namespace netparity::onnx {

// What a name of the file stands for: a tensor, a sequence of tensors, or nothing, which is what an
// empty optional or an input that is left out is. A full optional is what it holds.
struct Datum {
  std::optional<Value> tensor;
  // As the file has it. The graph carries a narrow one in its wide type.
  DType dtype = DType::kF32;
  std::shared_ptr<const Values> sequence;

  static Datum Of(Value tensor) { return {tensor, tensor.dtype()}; }
  static Datum Sequence(Values items, DType dtype) {
    return {std::nullopt, dtype, std::make_shared<const Values>(std::move(items))};
  }

  bool is_nothing() const { return !tensor && !sequence; }
  // These throw if it is something else.
  Value AsTensor() const;
  const Values& AsSequence() const;
};

using Data = std::vector<Datum>;

// What a lowering may ask of the import that it is a part of.
class Host {
 public:
  virtual ~Host() = default;

  // The graph is specialised for the answer.
  virtual Tensor Ask(Value value, Question::Kind kind) = 0;
  // Lowers a body in place, and gives its outputs. The `path` follows the node's name in the names
  // of the body's nodes: "/then" or "[3]/body".
  virtual Data Call(const ::onnx::GraphProto& body, Data arguments, const std::string& path) = 0;
  // Before each run of a loop's body. Throws if there have been too many.
  virtual void CountTrip() = 0;
  // Nodes with one `seed` draw the same.
  virtual Value Draw(bool is_normal, const Shape& shape, std::optional<float> seed) = 0;
  // Says that a runtime may round the input of the node to int8, in blocks of that size.
  virtual void PermitRounding(int64_t block) = 0;
  virtual void Note(const std::string& text) = 0;
  virtual bool has_half_floats() const = 0;
};

// One node of a model, as its lowering sees it.
struct Site {
  Builder& b;
  Attributes& attributes;
  int64_t opset;
  Host& host;
  // With its domain.
  std::string_view type;
  Data data;
  size_t output_count;
  // By output, where a lowering has said so. See Operator.
  mutable std::vector<std::optional<DType>> result_types;
  // A lowering gives anything for these. Reading one is an error.
  mutable std::vector<size_t> refused_outputs;

  // The values of an input that decides a shape. The graph is specialised for them.
  Tensor known(Value value) const { return host.Ask(value, Question::Kind::kSize); }
  // The same, of an input that holds one integer.
  int64_t KnownInt(size_t index) const;
  void note(const std::string& text) const { host.Note(text); }

  // Gives back `result`, which is output `index` and has only values of that type.
  Value Typed(Value result, DType dtype, size_t index = 0) const;
  Value Indices(Value result, size_t index = 0) const { return Typed(result, DType::kI64, index); }
  DType element_type(size_t index = 0) const { return data.at(index).dtype; }

  std::optional<Value> optional_input(size_t index) const {
    return index < data.size() && !data[index].is_nothing() ? std::optional(data[index].AsTensor())
                                                            : std::nullopt;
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
  // Lowerings compute in wide types. If this input is narrow, the results in its wide type are
  // narrow too, and are rounded or wrapped, unless the lowering gives them a type with Site::Typed.
  size_t typed_by = 0;
  // In place of `lower`, for an operator that may give something other than tensors.
  Data (*lower_any)(const Site&) = nullptr;
};

inline constexpr size_t kMany = SIZE_MAX;

std::span<const Operator> ActivationOperators();
std::span<const Operator> AttentionOperators();
std::span<const Operator> BitOperators();
std::span<const Operator> CastOperators();
std::span<const Operator> ControlOperators();
std::span<const Operator> ElementwiseOperators();
std::span<const Operator> GeneratorOperators();
std::span<const Operator> IndexingOperators();
std::span<const Operator> LossOperators();
std::span<const Operator> NormalizationOperators();
std::span<const Operator> ProductOperators();
std::span<const Operator> QuantizedOperators();
std::span<const Operator> RandomOperators();
std::span<const Operator> RecurrentOperators();
std::span<const Operator> ReductionOperators();
std::span<const Operator> ResizeOperators();
std::span<const Operator> SamplingOperators();
std::span<const Operator> ScatterOperators();
std::span<const Operator> SelectionOperators();
std::span<const Operator> SequenceOperators();
std::span<const Operator> ShapeOperators();
std::span<const Operator> SignalOperators();
std::span<const Operator> SpatialOperators();
// Those of ONNX Runtime.
std::span<const Operator> FusedAttentionOperators();
std::span<const Operator> FusedLayerOperators();
std::span<const Operator> QuantizedLayerOperators();

// By the type with its domain. Null if there is none.
const Operator* FindOperator(std::string_view type);
// Sorted.
std::vector<std::string_view> AllOperatorTypes();

// Each counted from the start, in the order given. Throws on a repeat.
Ints ResolveAxes(Ints axes, int64_t rank);

// Picks those positions along an axis.
Value Take(Builder& b, Value x, int64_t axis, const Ints& positions);

// As ONNX's Cast does it, from the element type that `x` has the values of.
Value CastTo(const Site& site, Value x, DType from, DType to);

// The element type that an attribute names.
DType TypeAttribute(const Site& site, std::string_view name, DType otherwise);

// The value of a tensor that must hold just one.
double OnlyValue(const Tensor& tensor);

}  // namespace netparity::onnx
