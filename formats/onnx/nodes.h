// What the nodes of a graph or a function say before any shape is known.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/onnx.pb.h"

namespace netparity::onnx {

using NodeList = google::protobuf::RepeatedPtrField<::onnx::NodeProto>;

bool IsStandardDomain(std::string_view domain);

// The version of the standard operators. Throws if it is missing or unknown.
int64_t StandardOpset(
    const google::protobuf::RepeatedPtrField<::onnx::OperatorSetIdProto>& imports);

// "Relu" or "com.microsoft.Gelu".
std::string FullType(std::string_view domain, std::string_view type);

// Its inputs, and whatever its bodies read from outside themselves.
std::vector<std::string_view> NamesRead(const ::onnx::NodeProto& node);

// In the file's order. An unnamed node goes by its first output, and repeats by t#2, t#3...
std::vector<std::string> NodeNames(const NodeList& nodes);

// The indices of the nodes, each after those that it reads, and otherwise as in the file.
std::vector<int> NodeOrder(const NodeList& nodes);

}  // namespace netparity::onnx
