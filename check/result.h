// What a check is asked, and what it answers.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/data/inputs.h"
#include "check/loss.h"
#include "check/numerics/compare.h"

namespace netparity {

// From best to worst.
enum class Verdict : std::uint8_t { kEquivalent, kInconclusive, kMismatch };
std::string_view format_as(Verdict verdict);

// Told the stage that a long job has reached, and the share of the job that is done.
using Progress = std::function<void(std::string_view stage, double done)>;

struct CheckOptions {
  InputOptions inputs;
  // Replaces the automatic bound on the outputs with allclose against the float32 reference.
  std::optional<Tolerance> tolerance;
  // Small outputs are pooled over runs, up to this many.
  int most_runs = 200;
  Progress progress = [](std::string_view /*stage*/, double /*done*/) {};
  // What a doubt about the model's data or weights advises.
  std::string cure = "try --weights live, other inputs, or an earlier value with --output";
};

// One value inside the net, compared.
struct SiteResult {
  // The nodes of the user's model that compute it.
  std::vector<std::string> nodes;
  std::string value;
  Comparison comparison;
};

struct KernelResult {
  // In the plan's schedule.
  size_t step;
  SiteResult site;
  std::string name;
};

struct OutputResult {
  std::string name;
  TensorType type;
  PooledErrors errors;
  Comparison comparison;
  // Only where kernels round to bfloat16, against the float64 reference.
  std::optional<Accuracy> accuracy;
  // Whether flipped codes have carried it past its bound, which then does not count.
  bool has_flips = false;
};

enum class Culprit : std::uint8_t {
  kPass,
  kKernel,
  kExecutor,
  // Another file or another runtime, into which the check cannot look further.
  kCandidate,
  // Every step is right, and the caller's tolerance is tighter than float32.
  kRounding,
  // A decoder that contradicts itself, whoever runs it.
  kModel,
};
std::string_view format_as(Culprit culprit);

// How a fault shows.
enum class Symptom : std::uint8_t {
  // An output has wrong values, or a wrong shape.
  kValues,
  // The candidate's inputs or outputs are not declared as they should be.
  kDeclaration,
  // The candidate cannot run on inputs that the model takes.
  kRefusal,
  // A backend or a command failed. That is an error, and so no blame has it.
  kCrash,
};
std::string_view format_as(Symptom symptom);

struct Blame {
  Culprit culprit;
  // Of the pass or the kernel.
  std::string name;
  // Where it shows.
  SiteResult site;
  // What was seen, if the comparison does not say it all.
  std::string detail;
  // Of another file, the nodes that it has in the place of the site's. It may have none.
  std::optional<std::vector<std::string>> replacement;
  // Of an export, where that is in the module: "encoder.layer.3", or empty for its own code.
  std::optional<std::string> submodule;
  // And in its source: "model.py:12". It may be empty.
  std::string line;
  Symptom symptom = Symptom::kValues;
};
// "pass FuseConvBN at conv1, bn1"
std::string format_as(const Blame& blame);

// By the name of a symbolic dimension.
using Sizes = std::map<std::string, int64_t, std::less<>>;

// One fault, with the inputs that show it.
struct Finding {
  Blame blame;
  // "x holds zeros and batch is above 1". Empty if it needs nothing special.
  std::string condition;
  // Whether it needs special values, and not only special sizes.
  bool ordinary_inputs_agree = false;
  // Flags that rule the condition out or, where none can, accept the finding.
  std::vector<std::string> rule_out;
  Sizes sizes;
  NamedTensors witness;
  // On the witness, along the net.
  std::vector<SiteResult> errors;
  // The candidate's nodes that read the wrong value.
  std::vector<std::string> readers;
  // By the user, so that it does not count for the verdict.
  bool accepted = false;
};

// What the search for inputs covered.
struct SearchSummary {
  // 0 if there was no search.
  double effort = 0;
  // By input, in words.
  std::map<std::string, std::string> domains;
  std::vector<Sizes> sizes;
  std::vector<std::string> relations;
  int trials = 0;
  // The model's branches.
  int decisions = 0;
  int seen_both_ways = 0;
  int one_way_by_bounds = 0;
  // For each of the rest, the side that no input reached.
  std::vector<std::string> unreached;
  // Those of If nodes that some input took: "the then branch of choose".
  std::vector<std::string> branches;
  std::vector<std::string> notes;
};

// One of the things that must hold of any decoder, and what came of trying it.
struct DecoderTrial {
  enum class Outcome : std::uint8_t {
    kHolds,
    kBroken,
    // The file says that it does not take such inputs, or fails on them.
    kRestricted,
    // The user has ruled such inputs out, or nothing could be learnt from them.
    kLeftOut,
  };

  // "padding on the left changes nothing"
  std::string rule;
  Outcome outcome = Outcome::kHolds;
  // Relative, in L2, of the output that differs most.
  double error = 0;
  // For the last two outcomes.
  std::string reason;
};
std::string_view format_as(DecoderTrial::Outcome outcome);

struct CheckResult {
  Verdict verdict = Verdict::kEquivalent;
  // Why it is not equivalent and, if it is inconclusive, how to cure that.
  std::vector<std::string> reasons;
  // Always there on a mismatch.
  std::optional<Blame> blame;
  // Each site that was rewritten, or in another file each value that was lined up.
  std::vector<SiteResult> rewrites;
  std::vector<KernelResult> kernels;
  std::vector<OutputResult> outputs;
  // Why agreement would prove nothing. They decide the verdict only if all agrees.
  std::vector<std::string> doubts;
  // How many sets of inputs were tried.
  int runs = 0;
  // These two come from the search. The blame is that of the first finding, unless it is accepted.
  std::vector<Finding> findings;
  SearchSummary search;
  // Only for a candidate that is the model in low precision, and has no fault.
  std::optional<Loss> loss;
  // Only for a decoder that is checked with no other file.
  std::vector<DecoderTrial> decoder_trials;

  // Sets the verdict and the reasons from the blame and the doubts.
  void Conclude();
};

}  // namespace netparity
