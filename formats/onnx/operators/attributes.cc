#include "formats/onnx/operators/attributes.h"

#include <algorithm>

#include "formats/onnx/model_file.h"
#include "formats/onnx/onnx.pb.h"
#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {

using wire::AttributeProto;

namespace {

const AttributeProto* Find(const Attributes::ByName& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::ByName::value_type::first);
  return found == attributes.end() ? nullptr : found->second;
}

}  // namespace

Attributes::Attributes(const wire::NodeProto& node, const ModelFile& file, const ByName& call)
    : file_(&file) {
  for (const AttributeProto& attribute : node.attribute()) {
    const AttributeProto* given =
        attribute.ref_attr_name().empty() ? &attribute : Find(call, attribute.ref_attr_name());
    if (given == nullptr) continue;
    Require(unread_.insert(attribute.name()).second, "the attribute {} is given twice",
            attribute.name());
    attributes_.emplace_back(attribute.name(), given);
  }
}

bool Attributes::Has(std::string_view name) const { return Find(attributes_, name) != nullptr; }

std::optional<int64_t> Attributes::Int(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::INT);
  return found != nullptr ? std::optional(found->i()) : std::nullopt;
}

int64_t Attributes::RequiredInt(std::string_view name) {
  const std::optional<int64_t> value = Int(name);
  if (!value) Fail("the attribute {} is missing", name);
  return *value;
}

std::optional<float> Attributes::Float(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::FLOAT);
  return found != nullptr ? std::optional(found->f()) : std::nullopt;
}

std::string Attributes::String(std::string_view name, std::string_view otherwise) {
  const AttributeProto* found = Take(name, AttributeProto::STRING);
  return found != nullptr ? found->s() : std::string(otherwise);
}

std::string Attributes::Choice(std::string_view name,
                               std::initializer_list<std::string_view> choices) {
  std::string value = String(name, *choices.begin());
  if (std::ranges::count(choices, value) == 0)
    FailUnsupported("{} {:?} is not supported", name, value);
  return value;
}

std::optional<Ints> Attributes::IntList(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::INTS);
  if (found == nullptr) return std::nullopt;
  return Ints(found->ints().begin(), found->ints().end());
}

std::optional<std::vector<float>> Attributes::FloatList(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::FLOATS);
  if (found == nullptr) return std::nullopt;
  return std::vector<float>(found->floats().begin(), found->floats().end());
}

std::vector<std::string> Attributes::StringList(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::STRINGS);
  if (found == nullptr) return {};
  return {found->strings().begin(), found->strings().end()};
}

std::optional<Tensor> Attributes::TensorValue(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::TENSOR);
  if (found == nullptr) return std::nullopt;
  return file_->ValueOf(found->t()).ConvertedTo(ToDType(found->t().data_type()));
}

const wire::GraphProto* Attributes::Body(std::string_view name) {
  const AttributeProto* found = Take(name, AttributeProto::GRAPH);
  return found != nullptr && found->has_g() ? &found->g() : nullptr;
}

void Attributes::HaveNoEffect(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) unread_.erase(std::string(name));
}

void Attributes::RefuseUnread() const {
  if (!unread_.empty())
    FailUnsupported("the attribute {} is not supported for this operator, or not at this opset",
                    *unread_.begin());
}

const AttributeProto* Attributes::Take(std::string_view name, int type) {
  const AttributeProto* found = Find(attributes_, name);
  if (found == nullptr) return nullptr;
  Require(found->type() == type, "the attribute {} must be of type {}, not {}", name,
          wire::AttributeProto_AttributeType_Name(type),
          wire::AttributeProto_AttributeType_Name(found->type()));
  HaveNoEffect({name});
  return found;
}

}  // namespace netparity::onnx
