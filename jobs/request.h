// What a job is asked to work on. A job returns what it found, and prints nothing.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "check/candidates/external_optimizer.h"
#include "check/candidates/external_runtime.h"
#include "check/result.h"
#include "check/search/inputs/assumptions.h"
#include "models/load.h"
#include "runtime/plan.h"

namespace netparity {
class Original;
class TemporaryFolder;
}  // namespace netparity

namespace netparity::jobs {

struct OwnRewrite {};
struct OtherModel {
  // As CandidateSource takes it.
  std::string name;
  // If an optimiser has just written it: that, and the folder that the file lies in.
  std::optional<ExternalOptimizer> optimizer;
  std::shared_ptr<const TemporaryFolder> folder;
};
// The model is then the one that is judged.
struct ExportedFrom {
  std::shared_ptr<const Original> original;
};
// What the model is compared with. LoadJob takes no optimiser, only what WithOptimizerRun gives.
using Candidate =
    std::variant<OwnRewrite, OtherModel, ExternalRuntime, ExternalOptimizer, ExportedFrom>;

struct Request {
  // As LoadModel takes it.
  std::string model;
  LoadOptions load;
  // For the inputs that have to be generated.
  InputOptions inputs;
  // As ReadInputs takes it. The search starts from these, at their sizes.
  std::optional<std::filesystem::path> examples;
  bool live_weights = false;
  // If not, inputs whose values decide a shape or a branch must be given, and become constants.
  bool follows_paths = true;
  // As RecognizeDecoder takes them.
  std::vector<std::string> decoder_roles;

  Candidate candidate;
  // Of the other model if there is one, and otherwise of the model.
  CompileOptions compile;
  // If given, kernels are chosen by the times in this file, which gains those that it lacks.
  std::optional<std::filesystem::path> tuning_file;
  std::optional<Tolerance> tolerance;
  // For another model that is this one in low precision.
  LossBudget budget;
  bool accepts_tuned_weights = false;

  // Multiplies the budget of the search for inputs. At 0 there is none, and an unset size is 1.
  double search_effort = 0;
  search::Assumptions assumptions;
  // Adds to those. By default it is the one beside the model, if there is one.
  std::optional<std::filesystem::path> assumptions_file;

  // Called as each long stage begins. The stage drops the result when it ends.
  std::function<Progress()> begin_progress = [] { return CheckOptions().progress; };
  // The command that does all of this again, for reports.
  std::string repeat;
  // What the command in a case's README needs, to compile and judge as this request does.
  std::vector<std::string> case_flags;

  // Each is null for any other kind of candidate.
  const OtherModel* other_model() const { return std::get_if<OtherModel>(&candidate); }
  const ExternalRuntime* other_runtime() const { return std::get_if<ExternalRuntime>(&candidate); }
  const ExternalOptimizer* optimizer() const { return std::get_if<ExternalOptimizer>(&candidate); }
  const ExportedFrom* exported_from() const { return std::get_if<ExportedFrom>(&candidate); }
  // The other model, the command or the module, as the user named it.
  std::optional<std::string> candidate_name() const;
};

// Throws if its parts contradict each other. It is quick, and so comes before any slow work.
void RequireConsistent(const Request& request);
// The same, and if the other runtime's command is tied to one model or one set of inputs.
void RequireAnyModelRuns(const Request& request, std::string_view job);

}  // namespace netparity::jobs
