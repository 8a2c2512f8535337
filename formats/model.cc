#include "formats/model.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "formats/file_names.h"
#include "graph/error.h"

namespace netparity {
namespace {

// Holds every value of every type exactly.
long double Exact(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kU64) return static_cast<const uint64_t*>(tensor.data())[index];
  if (IsNarrow(tensor.dtype())) return tensor.At(index);
  return DispatchDType(tensor.dtype(), [&]<typename T> {
    return static_cast<long double>(tensor.values<T>()[index]);
  });
}

Tensor Converted(const Tensor& given, DType dtype) {
  const bool may_round = IsFloat(given.dtype()) && IsFloat(dtype);
  const auto refuse = [&](int64_t i) {
    Fail("it takes {}, which cannot hold the given value {}", dtype, Exact(given, i));
  };
  if (IsInteger(dtype)) {  // Converting a float that is out of range is undefined.
    const DTypeTraits& traits = TraitsOf(dtype);
    for (int64_t i = 0; i < given.size(); ++i) {
      const bool fits = traits.lowest <= Exact(given, i) && Exact(given, i) <= traits.highest;
      if (!fits) refuse(i);
    }
  }
  Tensor converted = given.ConvertedTo(dtype);
  for (int64_t i = 0; i < given.size(); ++i) {
    const long double before = Exact(given, i);
    const long double after = Exact(converted, i);
    if (may_round ? !std::isfinite(after) && std::isfinite(before) : after != before) refuse(i);
  }
  return converted;
}

}  // namespace

std::optional<Shape> ImportOptions::ShapeOf(const std::string& input) const {
  const auto value = input_values.find(input);
  const auto shape = input_shapes.find(input);
  if (value == input_values.end()) {
    return shape == input_shapes.end() ? std::nullopt : std::optional(shape->second);
  }
  if (shape != input_shapes.end() && shape->second != value->second.shape()) {
    Fail("the input {} is given both the shape {} and a value of shape {}", input,
         ToString(shape->second), ToString(value->second.shape()));
  }
  return value->second.shape();
}

std::vector<std::string> ImportOptions::NamedInputs() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : input_values) names.push_back(name);
  for (const auto& [name, shape] : input_shapes) {
    if (!input_values.contains(name)) names.push_back(name);
  }
  return names;
}

void Model::NoteFixedInputs() {
  if (fixed_inputs.empty()) return;
  is_specialized = true;
  notes.push_back(fmt::format("the model is specialised for the given values of {}",
                              fmt::join(std::views::keys(fixed_inputs), ", ")));
}

void NameGivenValues(const std::vector<std::string>& inputs, NamedTensors& values,
                     std::vector<std::string>& notes) {
  const size_t count = values.size();
  for (size_t position = 0; position < inputs.size(); ++position) {
    const std::string& name = inputs[position];
    const std::string unnamed = fmt::format("arr_{}", position);
    for (const std::string& alias : {ShortName(name), fmt::format("#{}", position), unnamed}) {
      if (!values.contains(alias) || std::ranges::count(inputs, alias) > 0) continue;
      if (alias == unnamed && inputs.size() > 1) {
        Require(count == inputs.size(),
                "the array {} has no name, and the inputs are {}; name it, as in "
                "numpy.savez(file, {}=array)",
                alias, fmt::join(inputs, ", "), name);
        notes.push_back(fmt::format("the array {} has no name, and is taken for {}", alias, name));
      }
      Require(values.emplace(name, values.extract(alias).mapped()).second,
              "the input {} is given twice, once as {}", name, alias);
    }
  }
}

void AcceptInputs(const ImportOptions& options, Model& model) {
  const Values& inputs = model.graph.inputs();
  for (const std::string& name : options.NamedInputs()) {
    const auto input = std::ranges::find(inputs, name, &Value::name);
    Require(input != inputs.end(), "there is no input named {}; the inputs are: {}", name,
            fmt::join(std::views::transform(inputs, &Value::name), ", "));
    const Shape shape = options.ShapeOf(name).value_or(input->shape());
    Require(shape == input->shape(), "the input {} must have shape {}, got {}", name,
            ToString(input->shape()), ToString(shape));

    const auto given = options.input_values.find(name);
    if (given == options.input_values.end()) continue;
    Tensor value = given->second;
    const DType outer = OuterType(model.graph, name, input->dtype());
    if (WideType(value.dtype()) != input->dtype())
      model.notes.push_back(
          fmt::format("the input {} was converted from {} to {}", name, value.dtype(), outer));
    // An i64 may hold the bits of any u64.
    if (value.dtype() != outer && (outer != DType::kU64 || value.dtype() != DType::kI64))
      value = WithContext("the input " + name, [&] { return Converted(value, outer); });
    model.inputs.emplace(name, value.ConvertedTo(input->dtype()));
  }
}

}  // namespace netparity
