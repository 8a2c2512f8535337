// write_generated_graphs FOLDER SEED COUNT: cases for saved_onnx_test.py, laid out as the golden
// ones.

#include <filesystem>
#include <string>

#include "check/generator/generator.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "graph/text/text.h"
#include "kernels/libtorch/evaluate.h"

// NOLINTNEXTLINE(bugprone-exception-escape): the test shows what was thrown.
int main(int argc, char** argv) {
  using namespace netparity;
  if (argc != 4) return 2;
  for (int index = 0; index < std::stoi(argv[3]); ++index) {
    Random random(std::stoull(argv[2]), index);
    const auto [graph, inputs] = GenerateGraph(RandomChoices(random));
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / std::to_string(index);
    WriteFile(folder / "model", PrintGraph(graph));
    WriteNpyFolder(folder / "inputs", inputs);
    WriteNpyFolder(folder / "expected", Evaluate(graph, inputs, Precision::kFloat64));
  }
}
