#include "tools/cli/requests.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "check/exports/original.h"
#include "graph/error.h"
#include "graph/support/limits.h"
#include "kernels/libtorch/evaluate_op.h"
#include "models/models.h"
#include "tools/cli/progress.h"

namespace netparity::cli {
namespace {

std::filesystem::path DefaultTuningFile() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != 0)
    return std::filesystem::path(cache) / "netparity/tuning.json";
  Require(home != nullptr && *home != 0, "--tune: there is no home folder, so give --tuning-file");
  return std::filesystem::path(home) / ".cache/netparity/tuning.json";
}

std::string RepeatCommand(const Flags& flags) {
  std::string command = "netparity";
  for (const std::string& word : flags.arguments) command += " " + ShellQuoted(word);
  const bool has_seed = std::ranges::any_of(
      flags.arguments, [](const std::string& word) { return word.starts_with("--seed"); });
  return has_seed ? command : fmt::format("{} --seed {}", command, flags.seed);
}

void ConfigureProcess(const Flags& flags) {
  if (flags.isa) {
    const Support support =
        FindBackend(flags.backend.value_or("onednn")).LimitInstructionSet(*flags.isa);
    if (!support) FailUnsupported("--isa {}: {}", *flags.isa, support.reason());
  }
  if (flags.max_memory) SetMemoryLimit(ParseBytes(*flags.max_memory));
  // Asking LibTorch also makes its count OpenMP's, which kernels follow.
  SetThreadCount(flags.threads.value_or(ThreadCount()));
}

CompileOptions ToCompileOptions(const Flags& flags) {
  // Another file is judged as it is, unless a backend is asked for.
  const Backend& backend = FindBackend(flags.backend.value_or(
      flags.candidate || flags.optimizer_command || flags.original ? std::string(kReferenceBackend)
                                                                   : "onednn"));
  return {
      .rewrite = {std::string(backend.name()), flags.passes, flags.disabled_passes, flags.training},
      .allow_fallback = !flags.no_fallback,
      .kernels = {flags.precision == "bf16" ? Arithmetic::kBf16 : Arithmetic::kF32}};
}

}  // namespace

std::string ReplayCommand(const Flags& flags, const std::filesystem::path& witness) {
  Words words = {"check", flags.model};
  if (flags.candidate) words.push_back(*flags.candidate);
  if (flags.init) words.insert(words.end(), {"--init", *flags.init});
  if (flags.weights) words.insert(words.end(), {"--weights", *flags.weights});
  for (const std::string& output : flags.extra_outputs)
    words.insert(words.end(), {"--output", output});
  for (const std::string& role : flags.decoder_roles)
    words.insert(words.end(), {"--decoder", role});
  words.insert(words.end(), {"--inputs", witness.string()});
  words.insert(words.end(), flags.method.begin(), flags.method.end());
  return RepeatCommand({.arguments = words, .seed = flags.seed});
}

jobs::Request NamedFiles(const Flags& flags) {
  jobs::Request request = {.model = flags.model,
                           .load = {.init = flags.init, .inputs = flags.inputs},
                           .examples = flags.examples,
                           .tuning_file = flags.tuning_file,
                           .assumptions_file = flags.assumptions};
  if (flags.candidate) request.candidate = jobs::OtherModel{*flags.candidate};
  return request;
}

std::vector<jobs::Request> ToRequests(const Flags& flags, DefaultWeights default_weights) {
  Require(!flags.candidate || !(flags.candidate_command || flags.optimizer_command),
          "CANDIDATE and {} cannot both be given",
          flags.candidate_command ? "--candidate-cmd" : "--optimizer-cmd");
  const bool has_other_file = flags.candidate || flags.optimizer_command;
  jobs::Request request = NamedFiles(flags);
  request.load.import = {.input_shapes = ParseShapes(flags.input_shapes),
                         .extra_outputs = flags.extra_outputs};
  request.decoder_roles = flags.decoder_roles;
  request.inputs = {.ranges = ParseRanges(flags.value_ranges), .seed = flags.seed};
  request.live_weights = flags.weights
                             ? flags.weights == "live"
                             : default_weights == DefaultWeights::kLiveIfBuiltIn &&
                                   !has_other_file && FindBuiltInModel(flags.model) != nullptr;
  if (flags.candidate_command)
    request.candidate = ExternalRuntime{*flags.candidate_command, flags.candidate_timeout};
  if (flags.optimizer_command)
    request.candidate = ExternalOptimizer{*flags.optimizer_command, flags.candidate_timeout};
  request.compile = ToCompileOptions(flags);
  if (flags.tune && !flags.tuning_file) request.tuning_file = DefaultTuningFile();
  // One that is left out has NumPy's default.
  if (flags.atol || flags.rtol)
    request.tolerance = {flags.atol.value_or(1e-8), flags.rtol.value_or(1e-5)};
  request.budget = flags.budget;
  request.accepts_tuned_weights = flags.tuned_weights;
  Require(has_other_file || flags.budget == LossBudget(),
          "a budget for the loss needs a CANDIDATE, which is the model in low precision");
  request.search_effort = flags.search.value_or(0);
  Require(!std::isnan(request.search_effort), "--search must be a number from 0 to 1000");
  for (const std::string& assumption : flags.assume)
    WithContext("--assume", [&] { request.assumptions.Assume(assumption); });
  request.assumptions.accepted.insert(flags.accept.begin(), flags.accept.end());
  request.begin_progress = TerminalProgress;
  request.repeat = RepeatCommand(flags);
  if (flags.original) {
    const auto original = std::make_shared<const Original>(*flags.original);
    request.candidate = jobs::ExportedFrom{original};
    request.repeat = original->description().repeat;
  }
  request.case_flags = flags.method;
  ConfigureProcess(flags);

  std::vector<jobs::Request> requests;
  for (const ByName<int64_t>& dims : ParseDims(flags.dims))
    requests.emplace_back(request).load.import.dims = dims;
  return requests;
}

jobs::Request ToRequest(const Flags& flags, DefaultWeights default_weights) {
  const std::vector<jobs::Request> requests = ToRequests(flags, default_weights);
  Require(requests.size() == 1, "--dim: only `check` takes several sizes");
  return requests[0];
}

}  // namespace netparity::cli
