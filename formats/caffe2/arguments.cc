#include "formats/caffe2/arguments.h"

#include <algorithm>

#include "formats/caffe2/wire.pb.h"
#include "graph/error.h"

namespace netparity::caffe2 {
namespace {

void RequireField(bool is_there, std::string_view name, std::string_view field) {
  Require(is_there, "the argument {} must be given in the field {}", name, field);
}

bool HasSingleValue(const wire::Argument& argument) {
  return argument.has_i() || argument.has_f() || argument.has_s();
}

}  // namespace

Arguments::Arguments(const wire::OperatorDef& op) : op_(&op) {
  constexpr int kMostArguments = 1000;
  Require(op.arg_size() <= kMostArguments, "it has over {} arguments", kMostArguments);
  for (const wire::Argument& argument : op.arg()) {
    const wire::Argument* first = Find(argument.name());
    Require(first == &argument || first->SerializeAsString() == argument.SerializeAsString(),
            "the argument {} has two different values", argument.name());
  }
}

bool Arguments::HasInt(std::string_view name) const { return Has(name) && Find(name)->has_i(); }

std::optional<int64_t> Arguments::Int(std::string_view name) const {
  const wire::Argument* argument = Find(name);
  if (argument == nullptr) return std::nullopt;
  RequireField(argument->has_i(), name, "i");
  return argument->i();
}

float Arguments::Float(std::string_view name, float otherwise) const {
  const wire::Argument* argument = Find(name);
  if (argument == nullptr) return otherwise;
  RequireField(argument->has_f(), name, "f");
  return argument->f();
}

std::string Arguments::String(std::string_view name, std::string_view otherwise) const {
  const wire::Argument* argument = Find(name);
  if (argument == nullptr) return std::string(otherwise);
  RequireField(argument->has_s(), name, "s");
  return argument->s();
}

Ints Arguments::IntList(std::string_view name) const {
  const wire::Argument* argument = Find(name);
  if (argument == nullptr) return {};
  RequireField(!HasSingleValue(*argument) && argument->floats().empty(), name, "ints");
  return {argument->ints().begin(), argument->ints().end()};
}

std::span<const float> Arguments::FloatList(std::string_view name) const {
  const wire::Argument* argument = Find(name);
  if (argument == nullptr) return {};
  RequireField(!HasSingleValue(*argument) && argument->ints().empty(), name, "floats");
  return {argument->floats().data(), static_cast<size_t>(argument->floats_size())};
}

bool Arguments::ChannelsLast() const {
  const std::string order = String("order", "NCHW");
  if (order == "NHWC" || order == "nhwc") return true;
  Require(order == "NCHW" || order == "nchw", "the order must be NCHW or NHWC, got {:?}", order);
  return false;
}

const wire::Argument* Arguments::Find(std::string_view name) const {
  const auto found = std::ranges::find(op_->arg(), name, &wire::Argument::name);
  return found == op_->arg().end() ? nullptr : &*found;
}

}  // namespace netparity::caffe2
