// Tries what must hold of any decoder, with no second file: however a sequence is cut into calls,
// batched or padded, its tokens give what one plain prefill gives. docs/decoders.md has the method.
#pragma once

#include <vector>

#include "check/decoders/player.h"
#include "check/result.h"
#include "runtime/plan.h"

namespace netparity {

// The calls that a user means to make.
struct DecoderUses {
  bool several_tokens = true;
  bool steps = true;
  bool chunks = true;
  bool batches = true;
  bool left_padding = true;
  bool right_padding = true;
};

struct RuleResults {
  std::vector<DecoderTrial> trials;
  // A rule that is broken at the nodes of an earlier one has none of its own.
  std::vector<Finding> findings;
};

// What TryRules takes: so many tokens for each of two sequences.
inline constexpr int64_t kDrawnTokens = 10;

// With `compile`, it also holds a session's state to the prefill.
RuleResults TryRules(Player& player, const Tensor& tokens, const DecoderUses& uses,
                     const CompileOptions* compile = nullptr);

}  // namespace netparity
