#include "formats/onnx/input_types.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

using Dimension = wire::TensorShapeProto::Dimension;

const wire::TypeProto& WithoutOptional(const wire::ValueInfoProto& value) {
  const wire::TypeProto& type = value.type();
  return type.has_optional_type() ? type.optional_type().elem_type() : type;
}

// Of the value itself, or of its items.
const wire::TypeProto& ItemType(const wire::ValueInfoProto& value) {
  const wire::TypeProto& type = WithoutOptional(value);
  return type.has_sequence_type() ? type.sequence_type().elem_type() : type;
}

const auto& DimensionsOf(const wire::ValueInfoProto& input) {
  return ItemType(input).tensor_type().shape().dim();
}

// The tensors that an input or an output consists of. A sequence has two unless others are named.
std::vector<wire::ValueInfoProto> TensorsOf(const wire::ValueInfoProto& value,
                                            const ImportOptions& options) {
  const bool is_none = options.names_all_inputs ||
                       options.input_values.contains(ItemName(value.name(), std::nullopt));
  if (!IsSequence(value)) {
    const bool is_left_out =
        options.omits_optionals ||
        ((is_none || !options.input_values.empty()) && !options.ShapeOf(value.name()));
    if (value.type().has_optional_type() && is_left_out) return {};
    return {value};
  }
  size_t count = 0;
  const auto is_named = [&](const std::string& name) {
    return options.input_values.contains(name) ||
           (options.input_shapes.contains(name) &&
            !options.input_values.contains(ItemName(value.name(), 0)));
  };
  while (is_named(ItemName(value.name(), count))) ++count;
  std::vector<wire::ValueInfoProto> items(
      std::max<size_t>(count > 0 || is_none ? count : 2, options.least_sequence_length), value);
  for (size_t i = 0; i < items.size(); ++i) items[i].set_name(ItemName(value.name(), i));
  return items;
}

// Some exporters write -1 for "any".
bool IsFixed(const Dimension& dimension) {
  return dimension.has_dim_value() && dimension.dim_value() >= 0;
}

bool IsNamed(const Dimension& dimension) {
  return !dimension.dim_param().empty() && dimension.dim_param() != "?";
}

class Dimensions {
 public:
  Dimensions(const ImportOptions& options, std::vector<std::string>& notes)
      : options_(&options), notes_(&notes), sizes_(options.dims) {}

  // Learns sizes from a shape that the user gave, which must fit the declaration.
  void Learn(const wire::ValueInfoProto& input, const Shape& shape) {
    if (!ItemType(input).tensor_type().has_shape()) return;
    const Declaration declared = DeclarationOf(input);
    Require(declared.Admits(shape), "the input {} must have shape {}, got {}", input.name(),
            declared.ShapeText(), ToString(shape));
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (!IsNamed(DimensionsOf(input)[axis])) continue;
      const std::string& name = DimensionsOf(input)[axis].dim_param();
      const int64_t size = sizes_.emplace(name, shape[axis]).first->second;
      // Exporters reuse one name for unrelated dimensions, so only --dim can be contradicted.
      Require(size == shape[axis] || !options_->dims.contains(name),
              "--dim sets {} to {}, but the input {} has shape {}", name, size, input.name(),
              ToString(shape));
    }
  }

  Shape Specialize(const wire::ValueInfoProto& input) {
    Require(ItemType(input).tensor_type().has_shape(),
            "the input {0} has no declared shape; give one with --input-shapes {0}:[...]",
            input.name());
    Shape shape;
    for (const Dimension& dimension : DimensionsOf(input)) {
      if (IsFixed(dimension)) {
        shape.push_back(dimension.dim_value());
      } else if (IsNamed(dimension)) {
        const auto [size, was_unset] = sizes_.emplace(dimension.dim_param(), 1);
        if (was_unset)
          notes_->push_back(fmt::format(
              "the dimension {0} is not set, so it is 1; set it with --dim {0}=N", size->first));
        shape.push_back(size->second);
      } else {
        notes_->push_back(
            fmt::format("dimension {} of {} is not set, so it is 1; set it with --input-shapes",
                        shape.size(), input.name()));
        shape.push_back(1);
      }
    }
    return shape;
  }

 private:
  const ImportOptions* options_;
  std::vector<std::string>* notes_;
  ByName<int64_t> sizes_;
};

void RequireKnownDimensions(const wire::GraphProto& graph, const ImportOptions& options) {
  std::set<std::string> names;
  for (const wire::ValueInfoProto& input : graph.input()) {
    for (const Dimension& dimension : DimensionsOf(input)) {
      if (IsNamed(dimension)) names.insert(dimension.dim_param());
    }
  }
  for (const std::string& name : std::views::keys(options.dims)) {
    if (names.empty()) Fail("there is no dimension {}; the model's shapes are fixed", name);
    Require(names.contains(name), "there is no dimension {}; there are: {}", name,
            fmt::join(names, ", "));
  }
}

}  // namespace

std::string ItemName(std::string_view sequence, std::optional<size_t> index) {
  return fmt::format("{}[{}]", sequence, index ? std::to_string(*index) : "");
}

bool IsSequence(const wire::ValueInfoProto& value) {
  return WithoutOptional(value).has_sequence_type();
}

Declaration DeclarationOf(const wire::ValueInfoProto& value) {
  Declaration declaration = {.name = value.name(),
                             .is_optional = value.type().has_optional_type() && !IsSequence(value)};
  if (IsSequence(value)) {
    declaration.sequence = value.name();
    declaration.sequence_is_optional = value.type().has_optional_type();
  }
  try {
    declaration.dtype = DeclaredDType(value);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the import says so, if it matters.
  }
  if (!ItemType(value).tensor_type().has_shape()) return declaration;
  declaration.shape.emplace();
  for (const Dimension& dimension : DimensionsOf(value)) {
    declaration.shape->push_back(
        {IsFixed(dimension) ? std::optional(dimension.dim_value()) : std::nullopt,
         IsNamed(dimension) ? dimension.dim_param() : ""});
  }
  return declaration;
}

Interface InterfaceOf(const wire::GraphProto& graph, int64_t ir_version) {
  std::set<std::string> initialized;
  for (const wire::TensorProto& tensor : graph.initializer()) initialized.insert(tensor.name());
  Interface interface;
  for (const wire::ValueInfoProto& input : graph.input()) {
    // Before version 4, every initializer had to be listed, and none could be overridden.
    if (!initialized.contains(input.name())) {
      for (const wire::ValueInfoProto& item : TensorsOf(input, {}))
        interface.inputs.emplace_back(DeclarationOf(input)).name = item.name();
    } else if (ir_version >= 4) {
      interface.overridable.push_back(DeclarationOf(input));
    }
  }
  interface.lists_every_weight =
      initialized.size() > 2 && interface.overridable.size() == initialized.size();
  for (const wire::ValueInfoProto& output : graph.output())
    interface.outputs.push_back(DeclarationOf(output));
  return interface;
}

bool HasOpenSizes(const wire::GraphProto& graph) {
  return std::ranges::any_of(graph.input(), [](const wire::ValueInfoProto& input) {
    return !input.type().has_tensor_type() || !input.type().tensor_type().has_shape() ||
           !std::ranges::all_of(DimensionsOf(input), IsFixed);
  });
}

DType DeclaredDType(const wire::ValueInfoProto& value) {
  Require(value.type().value_case() != wire::TypeProto::VALUE_NOT_SET, "it has no type");
  if (!ItemType(value).has_tensor_type())
    FailUnsupported(
        "only dense tensors and sequences of them are supported, not maps or sparse tensors");
  return ToDType(ItemType(value).tensor_type().elem_type());
}

std::vector<TypedInput> ResolveInputs(const wire::GraphProto& graph, const ImportOptions& options,
                                      std::vector<std::string>& notes) {
  RequireKnownDimensions(graph, options);
  std::set<std::string> initialized;
  for (const wire::TensorProto& tensor : graph.initializer()) initialized.insert(tensor.name());
  // Each with the name of its sequence.
  std::vector<std::pair<wire::ValueInfoProto, std::string>> tensors;
  for (const wire::ValueInfoProto& input : graph.input()) {
    for (wire::ValueInfoProto& item : TensorsOf(input, options))
      tensors.emplace_back(std::move(item), IsSequence(input) ? input.name() : "");
  }

  Dimensions dimensions(options, notes);
  for (const auto& [input, sequence] : tensors) {
    if (const std::optional<Shape> shape = options.ShapeOf(input.name()))
      dimensions.Learn(input, *shape);
  }

  std::vector<TypedInput> inputs;
  for (const auto& [input, sequence] : tensors) {
    const std::optional<Shape> given = options.ShapeOf(input.name());
    if (!given && initialized.contains(input.name())) continue;
    const DType dtype = WithContext("the input " + input.name(),
                                    [&declared = input] { return DeclaredDType(declared); });
    inputs.push_back(
        {input.name(), {dtype, given ? *given : dimensions.Specialize(input)}, sequence});
  }
  return inputs;
}

}  // namespace netparity::onnx
