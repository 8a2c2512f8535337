// What every operator is made of. An operator is a struct with:
//
//   kName     its name in the text form;
//   Fields()  its attributes, listed once for both printing and parsing;
//   Infer()   its type rule, which throws on bad operands.
//
// A composite operator also has Decompose(), which computes it with simpler ones. That is all that
// the reference, the plain loops, the exporters and gradients need of it; see graph/spell_out.h.
#pragma once

#include <span>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "graph/tensor_type.h"

namespace netparity {

using Types = std::vector<TensorType>;
using TypeSpan = std::span<const TensorType>;

class Builder;
struct PostOps;
class Value;
using Values = std::vector<Value>;

class FieldVisitor {
 public:
  virtual ~FieldVisitor() = default;

  virtual void operator()(std::string_view name, bool& value) = 0;
  virtual void operator()(std::string_view name, int64_t& value) = 0;
  virtual void operator()(std::string_view name, float& value) = 0;
  virtual void operator()(std::string_view name, Ints& value) = 0;
  virtual void operator()(std::string_view name, PostOps& value) = 0;

  // An enum names its values through an overload of EnumNames().
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void operator()(std::string_view name, Enum& value) {
    value = static_cast<Enum>(Choice(name, static_cast<size_t>(value), EnumNames(value)));
  }

 private:
  virtual size_t Choice(std::string_view name, size_t current,
                        std::span<const std::string_view> choices) = 0;
};

template <typename Enum>
constexpr std::string_view EnumName(Enum value) {
  return EnumNames(value)[static_cast<size_t>(value)];
}

// Checks for type rules.
void RequireOperandCount(TypeSpan operands, size_t count);
void RequireOneDType(TypeSpan operands);
// All have one floating-point type.
void RequireFloats(TypeSpan operands);
void RequireRankAtLeast(const TensorType& operand, int64_t rank);
void RequireAxis(const TensorType& operand, int64_t axis);
void RequireShape(std::string_view role, const TensorType& operand, const Shape& shape);

// The shape that all the operands broadcast to.
Shape CommonShape(TypeSpan operands);

}  // namespace netparity
