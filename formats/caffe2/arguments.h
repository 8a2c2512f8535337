#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "graph/tensor_type.h"

namespace netparity::caffe2 {

namespace wire {
class Argument;
class OperatorDef;
}  // namespace wire

// An operator's arguments, by Caffe2's rules: a value in the wrong field is an error, as is one
// name with two values, and arguments that nobody asks for are ignored.
class Arguments {
 public:
  explicit Arguments(const wire::OperatorDef& op);

  bool Has(std::string_view name) const { return Find(name) != nullptr; }
  bool HasInt(std::string_view name) const;

  std::optional<int64_t> Int(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t otherwise) const {
    return Int(name).value_or(otherwise);
  }
  bool Flag(std::string_view name) const { return Int(name, 0) != 0; }
  float Float(std::string_view name, float otherwise) const;
  std::string String(std::string_view name, std::string_view otherwise) const;

  // Empty if absent.
  Ints IntList(std::string_view name) const;
  std::span<const float> FloatList(std::string_view name) const;

  // Whether `order` is NHWC rather than NCHW.
  bool ChannelsLast() const;

 private:
  const wire::Argument* Find(std::string_view name) const;

  const wire::OperatorDef* op_;
};

}  // namespace netparity::caffe2
