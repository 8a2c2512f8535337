// What a check does for a language model with a cache, beyond what it does for any model.
#pragma once

#include "check/decoders/rules.h"
#include "check/search/contest.h"
#include "jobs/job.h"

namespace netparity::jobs {

// Its ordinary past comes from a real prefill, and no other is far larger.
void AddRealPast(const Job& job, search::Contest& contest);

// As TryRules takes them.
Tensor DrawTokens(const Job& job);
DecoderUses UsesOf(const Job& job);

// Adds the trials of the rules, and the findings of those that are broken.
void JudgeDecoder(const Job& job, CheckResult& result);

}  // namespace netparity::jobs
