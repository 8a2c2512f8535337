// What a Session costs on a text model whose inputs are all [1, length] integers.
//
//   shapes MODEL LENGTH...

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/onnx/import.h"
#include "netparity/session.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity {
namespace {

void PrintTimes(const char* what, const std::vector<double>& times) {
  if (times.empty()) return;
  fmt::print("{}: {:.4g} ms in the median, {:.4g} at most\n", what, Quantile(times, 0.5),
             std::ranges::max(times));
}

void Measure(const std::string& model, std::span<char*> lengths) {
  std::vector<NamedTensors> requests(lengths.size());
  for (const std::string& name : onnx::InputNames(model)) {
    for (size_t i = 0; i < lengths.size(); ++i)
      requests[i].emplace(name, Tensor::Filled({DType::kI64, {1, std::stoll(lengths[i])}}, 1));
  }
  std::optional<Session> session;
  fmt::print("from the file to the first result: {:.0f} ms\n",
             Milliseconds([&] { session.emplace(model).Run(requests[0]); }));
  const size_t packed = session->statistics().weights_packed;

  std::vector<double> compiling;
  for (const NamedTensors& inputs : std::span(requests).subspan(1)) {
    compiling.push_back(Milliseconds([&] { session->Prepare(inputs); }));
    session->Run(inputs);
  }
  std::vector<double> finding;
  for (const NamedTensors& inputs : requests) {
    finding.push_back(Milliseconds([&] { session->Prepare(inputs); }));
    session->Run(inputs);
  }
  PrintTimes("a new shape", compiling);
  PrintTimes("a shape seen before", finding);
  fmt::print("weights packed: {} for the first shape, {} for the others\n", packed,
             session->statistics().weights_packed - packed);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("peak memory: {:.0f} MB\n", static_cast<double>(usage.ru_maxrss) * 1024 / 1e6);
}

}  // namespace
}  // namespace netparity

int main(int argc, char** argv) {
  try {
    netparity::Require(argc > 2, "usage: shapes MODEL.onnx LENGTH...");
    netparity::Measure(argv[1], std::span(argv, argc).subspan(2));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
