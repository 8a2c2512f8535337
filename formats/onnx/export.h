#pragma once

#include <filesystem>

#include "graph/graph.h"

namespace netparity::onnx {

// Saves standard ONNX, with fused nodes spelled out again and folded weights rounded to their type.
// Inputs and outputs keep their names, and nodes are named after their sources.
void ExportModel(const Graph& graph, const std::filesystem::path& path);

}  // namespace netparity::onnx
