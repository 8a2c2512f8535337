// Tells apart the faults that make a candidate wrong on one set of inputs, and places each.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "check/candidates/patch.h"
#include "check/result.h"

namespace netparity {

struct Fault {
  // With this fault alone left in the candidate.
  Blame blame;
  // The candidate's nodes that read the wrong value.
  std::vector<std::string> readers;
  Patch patch;
  // The model's nodes that the patch puts back and the candidate had changed. The blame may name
  // only the first of them.
  std::vector<std::string> mended;
  // The candidate with the other faults mended.
  Graph alone;
};

// What is wrong with a version of the candidate, if anything is. Only the wrong output's name, the
// comparison and the detail count.
using Test = std::function<std::optional<Blame>(const Graph& candidate)>;

struct Diagnosis {
  // In the model's order. There is at least one if the candidate fails the test.
  std::vector<Fault> faults;
  // Whether the patches, one after another, make it pass.
  bool is_mended = false;
};

// `witness` is what the test runs on. Values that match by chance there are told from twins by
// `ordinary`, which are other inputs.
Diagnosis Diagnose(const Graph& model, const Graph& candidate, const NamedTensors& witness,
                   const NamedTensors& ordinary, const Test& test);

// The difference at each value that both graphs have, against a bound of 1e-5 of its largest
// element.
std::vector<SiteResult> ErrorsAlong(const Graph& model, const Graph& candidate,
                                    const NamedTensors& witness);

}  // namespace netparity
