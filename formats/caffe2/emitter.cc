#include "formats/caffe2/emitter.h"

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "formats/caffe2/import.h"
#include "graph/error.h"
#include "kernels/plain/recipe.h"

namespace netparity::caffe2 {

void AddArgument(wire::OperatorDef& op, const NamedArgument& argument) {
  wire::Argument& added = *op.add_arg();
  added.set_name(argument.name);
  if (const auto* list = std::get_if<Ints>(&argument.value)) {
    added.mutable_ints()->Assign(list->begin(), list->end());
  } else if (const auto* number = std::get_if<float>(&argument.value)) {
    added.set_f(*number);
  } else if (const auto* text = std::get_if<std::string>(&argument.value)) {
    added.set_s(*text);
  } else {
    added.set_i(std::get<int64_t>(argument.value));
  }
}

Emitter::Emitter(const Graph& graph) : graph_(&graph), blobs_(graph.value_id_limit()) {
  predict_.set_name("predict");
  init_.set_name("init");
  for (const Value input : graph.inputs()) {
    blobs_[input.id()] = names_.Claim(input.name());
    if (input.name() != kDropoutSeed) predict_.add_external_input(input.name());
  }
  for (const auto& [name, value] : graph.outputs()) {
    predict_.add_external_output(name);
    // One that has an input's name is copied there at the end, when the input has been read.
    if (names_.Claim(name) == name && value.producer().is_computed() && blobs_[value.id()].empty())
      blobs_[value.id()] = name;
  }
}

std::string Emitter::Blob(Value value) {
  std::string& blob = blobs_[value.id()];
  if (blob.empty())
    blob = value.is_constant() ? Fill(value.name(), plain::EvaluateConstant(value))
                               : NewBlob(value.name());
  return blob;
}

Names Emitter::Blobs(const Values& values) {
  Names blobs;
  for (const Value value : values) blobs.push_back(Blob(value));
  return blobs;
}

std::string Emitter::Fill(const std::string& wanted, const Tensor& value) {
  static const std::map<DType, const char*> kTypes = {{DType::kF32, "GivenTensorFill"},
                                                      {DType::kF64, "GivenTensorDoubleFill"},
                                                      {DType::kI32, "GivenTensorIntFill"},
                                                      {DType::kI64, "GivenTensorInt64Fill"},
                                                      {DType::kBool, "GivenTensorBoolFill"}};
  std::string blob = NewBlob(wanted);
  predict_.add_external_input(blob);
  wire::OperatorDef& fill = *init_.add_op();
  fill.set_type(kTypes.at(value.dtype()));
  fill.add_output(blob);
  AddArgument(fill, {"shape", value.shape()});
  if (!IsFloat(value.dtype())) {
    AddArgument(fill, {"values", value.ConvertedTo(DType::kI64).ToInts()});
    return blob;
  }
  const Tensor narrow = value.ConvertedTo(DType::kF32);
  if (narrow.ConvertedTo(value.dtype()) != value)
    FailUnsupported("Caffe2's fills hold only float32 values, and {} needs more", wanted);
  wire::Argument& values = *fill.add_arg();
  values.set_name("values");
  values.mutable_floats()->Assign(narrow.values<float>().begin(), narrow.values<float>().end());
  return blob;
}

wire::OperatorDef& Emitter::Add(const char* type, const Names& inputs, const Names& outputs,
                                const std::vector<NamedArgument>& arguments) {
  wire::OperatorDef& op = *predict_.add_op();
  op.set_type(type);
  op.mutable_input()->Assign(inputs.begin(), inputs.end());
  op.mutable_output()->Assign(outputs.begin(), outputs.end());
  for (const NamedArgument& argument : arguments) AddArgument(op, argument);
  return op;
}

NetPair Emitter::Finish() && {
  // In two rounds, since one output may be the input whose name another has.
  std::vector<std::pair<std::string, std::string>> last_copies;
  for (const auto& [name, value] : graph_->outputs()) {
    std::string blob = Blob(value);
    if (blob == name) continue;
    if (value.producer().Is<Input>()) blob = Add("Copy", {blob}, {NewBlob(blob)}).output(0);
    last_copies.emplace_back(blob, name);
  }
  for (const auto& [from, to] : last_copies) Add("Copy", {from}, {to});
  return {Net::Of(std::move(predict_), "predict_net"), Net::Of(std::move(init_), "init_net")};
}

}  // namespace netparity::caffe2
