#include "formats/onnx/lowering/scope.h"

#include "formats/onnx/tensors.h"
#include "graph/error.h"

namespace netparity::onnx {

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved into the map.
void Scope::Define(std::string_view name, Datum datum) {
  Require(data_.try_emplace(name, std::move(datum)).second, "{} is defined twice", name);
}

const Datum* Scope::Own(std::string_view name) const {
  const auto found = data_.find(name);
  return found == data_.end() ? nullptr : &found->second;
}

const Datum* Scope::Outer(std::string_view name) const {
  for (const Scope* scope = outer_; scope != nullptr; scope = scope->outer_) {
    if (const Datum* datum = scope->Own(name)) return datum;
  }
  return nullptr;
}

std::optional<Datum> Scope::Find(std::string_view name, const ModelFile& file, Graph& graph) {
  for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const Datum* datum = scope->Own(name)) return *datum;
    if (scope->refused_.contains(name)) FailUnsupported("{}", scope->refused_.at(name));
    const auto initializer = scope->body_->initializers.find(name);
    if (initializer == scope->body_->initializers.end()) continue;
    const wire::TensorProto& proto = *initializer->second;
    const Tensor value =
        WithContext("the initializer " + proto.name(), [&] { return file.ValueOf(proto); });
    Datum constant = {graph.AddConstant(proto.name(), value), ToDType(proto.data_type())};
    scope->Define(proto.name(), constant);
    return constant;
  }
  return std::nullopt;
}

void Scope::AddLive(size_t step, Values& live) const {
  for (const auto& [name, last] : body_->last_readers) {
    if (const Datum* datum = last >= step ? Own(name) : nullptr) AddTensors(*datum, live);
  }
}

void AddTensors(const Datum& datum, Values& tensors) {
  if (datum.tensor) tensors.push_back(*datum.tensor);
  if (datum.sequence) tensors.insert(tensors.end(), datum.sequence->begin(), datum.sequence->end());
}

}  // namespace netparity::onnx
