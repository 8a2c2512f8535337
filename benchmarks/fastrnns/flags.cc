#include "benchmarks/fastrnns/flags.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>
#include <string>
#include <utility>

namespace netparity::bench {

std::optional<int> ParseFlags(int argc, char** argv, FastRnnsFlags& flags) {
  CLI::App app("Checks and then times LSTMs and ResNets, forward and backward, in milliseconds.",
               "fastrnns");
  app.option_defaults()->always_capture_default();
  Sizes& sizes = flags.sizes;
  for (const auto& [name, size] :
       {std::pair("--seqLength", &sizes.steps), std::pair("--numLayers", &sizes.layers),
        std::pair("--inputSize", &sizes.input_size), std::pair("--hiddenSize", &sizes.hidden_size),
        std::pair("--miniBatch", &sizes.batch)}) {
    app.add_option(name, *size)->check(CLI::Range(1, 1 << 20));
  }
  app.add_option("--warmup", flags.warmup)->check(CLI::NonNegativeNumber);
  app.add_option("--nloops", flags.loops)->check(CLI::PositiveNumber);
  app.add_option("--device", flags.device)->check(CLI::IsMember({"cpu", "cuda"}));
  app.add_option("--rnns", flags.rnns);
  app.add_option("--cnns", flags.cnns);
  app.add_option("--group", flags.groups)->check(CLI::IsMember({"cnns", "rnns"}));
  app.add_flag("--variable_lstms", flags.variable_lstms, "Add vl_cudnn, vl_jit and vl_py");
  app.add_option("--sep", flags.separator);
  std::string form;
  const CLI::Option* json = app.add_option("--print-json", form, "oss, or pep")
                                ->expected(0, 1)
                                ->check(CLI::IsMember({"", "oss", "pep"}));
  for (const char* name : {"--fuser", "--executor", "--cuda_pointwise_loop_level",
                           "--cuda_pointwise_block_count", "--cuda_pointwise_block_size"}) {
    app.add_option_function<std::string>(
        name,
        [name](const std::string& /*value*/) {
          std::cerr << "note: " << name << " sets TorchScript, and has no effect here\n";
        },
        "Accepted, with no effect");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (json->count() > 0) flags.json_form = form.empty() ? "oss" : form;
  return std::nullopt;
}

}  // namespace netparity::bench
