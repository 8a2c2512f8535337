// The command line's flags as they were typed, and the parsers of those that have a grammar.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/data/inputs.h"
#include "check/loss.h"
#include "formats/model.h"

namespace netparity::cli {

using Words = std::vector<std::string>;

struct Flags {
  // As typed, after the program's name.
  Words arguments;
  std::string command;
  // The flags among them that say how to compile and judge, and so hold for another model too.
  Words method;

  std::string model;
  std::optional<std::string> init;
  std::optional<std::string> inputs;
  std::optional<std::string> examples;
  Words input_shapes;
  Words dims;
  Words value_ranges;
  Words extra_outputs;
  Words decoder_roles;
  std::optional<std::string> weights;
  uint64_t seed = kDefaultSeed;

  std::optional<std::string> backend;
  bool no_fallback = false;
  std::optional<Words> passes;
  Words disabled_passes;
  bool training = false;
  std::string precision = "f32";
  std::optional<int> threads;
  std::optional<std::string> isa;
  std::optional<std::string> max_memory;
  bool tune = false;
  std::optional<std::string> tuning_file;

  // None for a command that does not search.
  std::optional<double> search;
  Words assume;
  Words accept;
  std::optional<std::string> assumptions;
  std::optional<std::string> witness;

  std::optional<std::string> json;
  // check, reduce
  std::optional<std::string> candidate;
  std::optional<std::string> candidate_command;
  std::optional<std::string> optimizer_command;
  double candidate_timeout = 60;
  std::optional<std::string> html;
  std::optional<double> atol;
  std::optional<double> rtol;
  std::optional<std::string> junit;
  // These two serve the Python package, and are not public: the socket on which it runs a module,
  // and a folder for witnesses of which the reports say nothing.
  std::optional<int> original;
  std::optional<std::string> arrays;
  LossBudget budget;
  bool tuned_weights = false;
  // fuzz
  int64_t count = 1000;
  int64_t shards = 1;
  int64_t shard = 0;
  std::optional<std::string> graphs;
  std::optional<double> minutes;
  bool resume = false;
  // fuzz, merge
  Words known;
  // merge
  Words parts;
  // rewrite
  std::optional<std::string> format;
  // strength
  bool full = false;
  // run, reduce, rewrite, fuzz, merge
  std::string outputs;
  // inspect
  bool explain = false;
  std::optional<std::string> dot;
  // bench
  bool profile = false;
  double seconds = 3;
  // list
  std::string topic;
};

// Entries such as x:[1,3,224,224] or x:1x3x224x224, apart or joined by commas. A name may itself
// hold colons.
ByName<Shape> ParseShapes(const Words& words);

// Entries such as ids:[0,30521].
ByName<ValueRange> ParseRanges(const Words& words);

// Entries such as batch=1,3. Gives every combination of the sizes.
std::vector<ByName<int64_t>> ParseDims(const Words& words);

// A size such as 32G, 1.5GB or 512MiB.
double ParseBytes(std::string_view text);

}  // namespace netparity::cli
