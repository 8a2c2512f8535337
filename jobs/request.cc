#include "jobs/request.h"

#include <cmath>

#include "check/exports/original.h"
#include "graph/error.h"

namespace netparity::jobs {

std::optional<std::string> Request::candidate_name() const {
  if (const OtherModel* other = other_model())
    return other->optimizer ? other->optimizer->command : other->name;
  if (const ExternalOptimizer* tool = optimizer()) return tool->command;
  if (const ExternalRuntime* runtime = other_runtime()) return runtime->command;
  if (const ExportedFrom* source = exported_from()) return source->original->description().name;
  return std::nullopt;
}

void RequireConsistent(const Request& request) {
  if (const std::optional<Tolerance>& tolerance = request.tolerance) {
    Require(tolerance->atol >= 0 && tolerance->rtol >= 0 &&
                std::isfinite(tolerance->atol + tolerance->rtol),
            "--atol and --rtol must be finite and not negative");
  }
  if (request.compile.kernels.arithmetic == Arithmetic::kBf16 && request.candidate_name())
    FailUnsupported("--precision bf16 is for our own rewrite, not for a candidate");
  if (request.other_model() != nullptr || request.optimizer() != nullptr) {
    Require(!request.live_weights,
            "--weights live would change the model but not {}; save the live model with `rewrite "
            "--weights live` and optimise that",
            request.optimizer() != nullptr ? "its file" : request.other_model()->name);
  }
  if (const ExternalOptimizer* optimizer = request.optimizer()) {
    for (const char* placeholder : {"{model}", "{optimized}"}) {
      Require(optimizer->command.find(placeholder) != std::string::npos,
              "--optimizer-cmd must say where {} goes, as in 'optimize.py {{model}} {{optimized}}'",
              placeholder);
    }
  }
  if (const ExternalRuntime* runtime = request.other_runtime()) {
    Require(runtime->command.find("{outputs}") != std::string::npos,
            "--candidate-cmd must say where {{outputs}} goes, as in 'run.py {{model}} {{inputs}} "
            "{{outputs}}'");
  }
  ChoosePasses(request.compile.rewrite);
}

void RequireAnyModelRuns(const Request& request, std::string_view job) {
  RequireConsistent(request);
  const ExternalRuntime* runtime = request.other_runtime();
  if (runtime == nullptr) return;
  const std::optional<std::string_view> missing = runtime->MissingPlaceholder();
  Require(!missing,
          "`{}` gives --candidate-cmd models of its own making, so the command must say where {} "
          "goes, as in 'run.py {{model}} {{inputs}} {{outputs}}'",
          job, missing.value_or(""));
}

}  // namespace netparity::jobs
