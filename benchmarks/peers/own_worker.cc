// netparity with one model or, without a folder, the processor's peak. workers.py has the protocol.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <iostream>
#include <optional>
#include <span>
#include <string>

#include "benchmarks/peers/peak.h"
#include "formats/file.h"
#include "formats/npy/collections.h"
#include "formats/npy/npy.h"
#include "graph/error.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/load.h"
#include "runtime/context.h"
#include "runtime/tuning/stopwatch.h"
#include "runtime/tuning/tuning_file.h"

namespace netparity::peers {

namespace {

struct Flags {
  std::string folder;
  std::string result;
  int threads = 1;
  std::string precision;
  std::string isa;
  std::string tuning_file;
  bool direct = false;
};

void Serve(double first_answer, const std::function<double(double seconds)>& take_turn) {
  std::cout << "answer " << first_answer << '\n' << std::flush;
  for (double seconds = 0; std::cin >> seconds;)
    std::cout << "answer " << take_turn(seconds) << '\n' << std::flush;
}

CompileOptions ChosenOptions(const Flags& flags) {
  CompileOptions options = {
      .rewrite = {.backend = "onednn"},
      .allow_fallback = false,
      .kernels = {flags.precision == "bf16" ? Arithmetic::kBf16 : Arithmetic::kF32}};
  if (!flags.tuning_file.empty())
    options.kernels.choose =
        ChooseFastest(TuningFile(flags.tuning_file, FindBackend("onednn")).tuning());
  if (flags.direct) {
    options.kernels.choose = [](const Node& /*node*/, std::span<const Operand> /*operands*/,
                                std::span<const KernelChoice> choices) {
      const auto is_winograd = [](const KernelChoice& choice) {
        return choice.name.starts_with("winograd");
      };
      return std::ranges::find_if_not(choices, is_winograd) - choices.begin();
    };
  }
  return options;
}

void ServeModel(const Flags& flags) {
  const NamedTensors named = ReadNpz(flags.folder + "/inputs.npz");
  std::optional<Context> context;
  Tensors inputs;
  const double load_ms = Milliseconds([&] {
    context.emplace(Compile(LoadModel(flags.folder, {.import = {.input_values = named}}).graph,
                            ChosenOptions(flags)));
    inputs = BindInputs(context->plan().graph, named);
    context->RunInPlace(inputs);
  });
  WriteFile(flags.result, SerializeNpy(context->outputs()[0]));
  Serve(load_ms / 1000, [&](double seconds) {
    return TimeTurn([&] { context->RunInPlace(inputs); }, seconds * 1000);
  });
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app;
  app.add_option("--folder", flags.folder);
  app.add_option("--result", flags.result);
  app.add_option("--threads", flags.threads);
  app.add_option("--precision", flags.precision);
  app.add_option("--isa", flags.isa);
  app.add_option("--tuning-file", flags.tuning_file);
  app.add_flag("--direct", flags.direct);
  app.parse(argc, argv);
  if (!flags.isa.empty()) {
    const Support support = FindBackend("onednn").LimitInstructionSet(flags.isa);
    if (!support) FailUnsupported("{}", support.reason());
  }
  SetThreadCount(flags.threads);
  if (flags.folder.empty()) {
    Serve(0, MeasurePeak);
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
