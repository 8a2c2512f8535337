// The onnx package's tests, whose inputs and outputs may be sequences and optionals too.
#pragma once

#include <filesystem>

#include "graph/tensor.h"

namespace netparity::onnx {

// Under the names that the graph has, and in the file's own element types.
struct TestCase {
  NamedTensors inputs;
  NamedTensors outputs;
};

// The folder holds model.onnx and test_data_set_0.
TestCase ReadTestCase(const std::filesystem::path& folder);

}  // namespace netparity::onnx
