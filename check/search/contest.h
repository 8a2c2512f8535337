// What the search is given: a model and its candidate, at one set of sizes or at any.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "check/paths/path.h"
#include "check/questions/outputs.h"
#include "check/search/sizes/fitting.h"
#include "runtime/plan.h"

namespace netparity::search {

enum class Opponent : std::uint8_t { kOwnRewrite, kFile, kCommand, kOriginal };

// Inputs that someone else has aimed, and at what.
struct Suggestion {
  NamedTensors inputs;
  std::string aim;
};

struct Contest {
  // Of the dimensions that were open.
  Sizes sizes;
  Graph model;
  // What these give or restrict is binding.
  InputOptions inputs;
  // These take the place of ordinary draws, and bind nothing.
  NamedTensors examples;
  // Inputs of the file that became constants. A witness includes them.
  NamedTensors fixed_inputs;
  // Of initializers that are inputs here.
  NamedTensors default_values;
  // The values that the candidate is meant for.
  ByName<ValueRange> limits;
  // As in DomainHints.
  ByName<std::string> aliases;
  // What these inputs never have, at these sizes.
  ByName<Trait> without;

  // None for a command, and for a file that refuses the model's inputs.
  std::optional<Graph> candidate;
  // Null where the reference is to run `candidate`.
  Runner run;
  // Whether the runner may round in ways that only `check` knows of.
  bool has_loose_outputs = false;
  // The four questions, on those inputs. Null if there is nothing to ask them of.
  std::function<CheckResult(const InputOptions&)> check;

  // These three are for a model that is judged by the program that it was exported from.
  std::function<std::optional<NamedTensors>(const NamedTensors&, bool exact)> original;
  std::function<std::vector<Suggestion>()> suggest;
  // Says where the fault that a witness shows lies.
  std::function<void(const NamedTensors& witness, Blame& blame)> place;

  // The faults that show before anything runs: a refusal, or a wrong declaration.
  std::vector<Finding> objections;
  Trace model_trace;
  Trace candidate_trace;
  // Where the data decides, the graphs hold only for these paths. Both name inputs as the model
  // does.
  Path model_path;
  Path candidate_path;

  // What it took to make, beyond importing.
  double setup_work = 0;

  bool has_path() const { return !model_path.inputs.empty() || !candidate_path.inputs.empty(); }
  // Whether a near-tie that went the other way could explain a difference in that output.
  bool MayBeFlip(const std::string& output) const;
  // Those that the paths depend on.
  NamedTensors PathInputs() const;
};

// A model against what it was compiled to, and against another graph.
Contest OwnContest(const Graph& model, const std::shared_ptr<const Plan>& plan,
                   const CheckOptions& options);
Contest FileContest(const Graph& model, const Graph& candidate,
                    const std::function<std::shared_ptr<const Plan>()>& compile,
                    bool runs_on_reference, const CheckOptions& options);

// The contest's own check, with the doubts that its paths give.
CheckResult CheckOnPath(const Contest& contest, const InputOptions& inputs);

bool IsDoubtOfPath(std::string_view doubt);

// The other contests between the same two. By default there is none.
struct Rematches {
  Dimensions dimensions;
  Fit fit;
  // These are tried whatever that costs.
  std::vector<Sizes> essential;
  // Sizes that matter to a side which has no graph.
  Ints landmarks;
  // None if the model refuses those sizes.
  std::function<std::optional<Contest>(const Sizes&)> at;
  // The same, on the path that is wished for.
  std::function<std::optional<Contest>(const Sizes&, const PathWish&)> along;
  // With the initializers that both let a caller override as inputs. None if there are none.
  std::function<std::optional<Contest>()> with_overrides;
  // With optional inputs left out, with longer sequences and without overflow, as far as the model
  // has those.
  std::vector<PathWish> other_forms;
};

}  // namespace netparity::search
