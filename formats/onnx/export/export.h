#pragma once

#include <cstdint>
#include <filesystem>

#include "graph/graph.h"

namespace netparity::onnx {

// Short names serve where inputs and outputs go into files. See ShortName.
enum class Naming : std::uint8_t { kWhole, kShort };

// Saves standard ONNX, with fused nodes spelled out again and folded weights rounded to their type.
// Inputs and outputs keep their names, and nodes are named after their sources.
void ExportModel(const Graph& graph, const std::filesystem::path& path,
                 Naming naming = Naming::kWhole);

}  // namespace netparity::onnx
