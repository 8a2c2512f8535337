// netparity with one model or, without one, the processor's peak or its memory's. workers.py
// has the protocol.

#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <optional>
#include <string>

#include "benchmarks/peers/bandwidth.h"
#include "benchmarks/peers/peak.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/npy/npy.h"
#include "graph/error.h"
#include "kernels/backend.h"
#include "netparity/session.h"
#include "runtime/tuning/stopwatch.h"

namespace netparity::peers {

namespace {

struct Flags {
  std::string model;
  std::string inputs;
  std::string result;
  int threads = 1;
  std::string precision;
  std::string isa;
  std::string tuning_file;
  bool direct = false;
  bool bandwidth = false;
};

void Serve(double first_answer, const std::function<double(double seconds)>& take_turn) {
  std::cout << "answer " << first_answer << '\n' << std::flush;
  for (double seconds = 0; std::cin >> seconds;)
    std::cout << "answer " << take_turn(seconds) << '\n' << std::flush;
}

SessionOptions ChosenOptions(const Flags& flags) {
  SessionOptions options = {.threads = flags.threads, .bf16 = flags.precision == "bf16"};
  if (!flags.tuning_file.empty()) options.tuning_file = flags.tuning_file;
  if (flags.direct) options.disabled_kernels = {"winograd_2x2", "winograd_4x4"};
  return options;
}

void ServeModel(const Flags& flags) {
  const NamedTensors inputs = ReadNpz(flags.inputs);
  std::optional<Session> session;
  NamedTensors outputs;
  const double load_ms = Milliseconds(
      [&] { outputs = session.emplace(flags.model, ChosenOptions(flags)).Run(inputs); });
  WriteFile(flags.result, SerializeNpy(outputs.begin()->second));
  outputs.clear();
  Serve(load_ms / 1000,
        [&](double seconds) { return TimeTurn([&] { session->Run(inputs); }, seconds * 1000); });
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app;
  app.add_option("--model", flags.model);
  app.add_option("--inputs", flags.inputs);
  app.add_option("--result", flags.result);
  app.add_option("--threads", flags.threads);
  app.add_option("--precision", flags.precision);
  app.add_option("--isa", flags.isa);
  app.add_option("--tuning-file", flags.tuning_file);
  app.add_flag("--direct", flags.direct);
  app.add_flag("--bandwidth", flags.bandwidth);
  app.parse(argc, argv);
  if (!flags.isa.empty()) {
    const Support support = FindBackend("onednn").LimitInstructionSet(flags.isa);
    if (!support) FailUnsupported("{}", support.reason());
  }
  if (flags.model.empty()) {
    Serve(0, std::bind_front(flags.bandwidth ? MeasureBandwidth : MeasurePeak, flags.threads));
  } else {
    ServeModel(flags);
  }
  return 0;
}

}  // namespace

}  // namespace netparity::peers

int main(int argc, char** argv) {
  try {
    return netparity::peers::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
