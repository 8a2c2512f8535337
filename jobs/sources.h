// A request's files, read once for all the sizes at which it is checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/copies/copy.h"
#include "check/decoders/pair.h"
#include "check/decoders/player.h"
#include "check/exports/examples.h"
#include "check/search/sizes/fitting.h"
#include "jobs/request.h"
#include "models/candidate.h"

namespace netparity::jobs {

struct Sources {
  explicit Sources(const Request& request);

  // The sizes at which to ask the four questions, in order of preference.
  std::vector<Sizes> FirstSizes() const;

  // The examples at those sizes, and the values that are given.
  NamedTensors InputsAt(const Sizes& sizes) const;

  // For a decoder. The second takes the place of the model's own blueprint.
  Player MakePlayer(uint64_t seed) const { return MakePlayer(seed, model.blueprint); }
  Player MakePlayer(uint64_t seed, Blueprint blueprint) const;

  // The request's, with the values that were read.
  ImportOptions given;
  ModelSource model;
  std::optional<CandidateSource> candidate;
  Examples examples;
  // The request's, with those of its file.
  search::Assumptions assumptions;
  std::vector<std::string> notes;
  // Whether the search sets them. Otherwise each is 1.
  bool chooses_sizes;
  search::Dimensions dimensions;
  // None if the model accepts none of the sizes that were tried, or if none are chosen.
  std::optional<search::Fit> fit;
  // The second only if the other model is one too.
  std::optional<Decoder> decoder;
  std::optional<DecoderPair> decoder_pair;
  // Those that follow from a decoder's roles.
  std::vector<search::Relation> relations;
  // The caches after a real prefill, by the names of their pasts, once they have been needed.
  mutable std::optional<NamedTensors> real_past;
  // All sizes share what is folded from large weights.
  mutable WeightStore store;
  mutable CopyMemory copy_memory;
};

// The file of assumptions that the request reads, if there is one.
std::optional<std::filesystem::path> AssumptionsFileOf(const Request& request);

}  // namespace netparity::jobs
