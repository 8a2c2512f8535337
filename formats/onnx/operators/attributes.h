#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/tensor.h"

namespace onnx {
class AttributeProto;
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace netparity::onnx {

class ModelFile;

// A node's attributes. It remembers which were asked for, so that one that no lowering honours is
// refused rather than ignored.
class Attributes {
 public:
  using ByName = std::vector<std::pair<std::string_view, const ::onnx::AttributeProto*>>;

  // Within a function, an attribute may stand for one of the `call`'s.
  Attributes(const ::onnx::NodeProto& node, const ModelFile& file, const ByName& call);

  const ByName& all() const { return attributes_; }
  bool Has(std::string_view name) const;

  std::optional<int64_t> Int(std::string_view name);
  int64_t Int(std::string_view name, int64_t otherwise) { return Int(name).value_or(otherwise); }
  int64_t RequiredInt(std::string_view name);
  bool Flag(std::string_view name, bool otherwise = false) {
    return Int(name, otherwise ? 1 : 0) != 0;
  }
  std::optional<float> Float(std::string_view name);
  float Float(std::string_view name, float otherwise) { return Float(name).value_or(otherwise); }
  std::string String(std::string_view name, std::string_view otherwise);
  // One of `choices`, of which the first is the default.
  std::string Choice(std::string_view name, std::initializer_list<std::string_view> choices);

  std::optional<Ints> IntList(std::string_view name);
  std::optional<std::vector<float>> FloatList(std::string_view name);
  std::vector<std::string> StringList(std::string_view name);
  // In the file's own element type, narrow or not.
  std::optional<Tensor> TensorValue(std::string_view name);
  // Null if it is absent.
  const ::onnx::GraphProto* Body(std::string_view name);

  // For attributes that cannot change the result of a node that we accept.
  void HaveNoEffect(std::initializer_list<std::string_view> names);

  void RefuseUnread() const;

 private:
  // Null if absent. Throws if it is not of the AttributeProto type `type`.
  const ::onnx::AttributeProto* Take(std::string_view name, int type);

  ByName attributes_;
  const ModelFile* file_;
  std::set<std::string, std::less<>> unread_;
};

}  // namespace netparity::onnx
