// The forms of a model that are text: ONNX's own syntax, protobuf's text format, and JSON.
#pragma once

#include <filesystem>
#include <string_view>

namespace onnx {
class ModelProto;
}

namespace netparity::onnx {

// Whether the file is meant as one, even if it is damaged.
bool IsTextModel(const std::filesystem::path& path);

void ParseText(std::string_view text, ::onnx::ModelProto& model);

// For a program that reads only the usual form.
void SaveTextAsBinary(const std::filesystem::path& text, const std::filesystem::path& binary);

}  // namespace netparity::onnx
