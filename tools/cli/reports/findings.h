// What a check found, in words.
#pragma once

#include <string>

#include "jobs/judge.h"
#include "tools/cli/reports/summary.h"

namespace netparity::cli {

// The answer to each of the four questions.
Fields AnswerFields(const CheckedJob& check);
// The verdict with its reasons, or with each finding and how to repeat it.
Fields VerdictFields(const CheckedJob& check);
// One of the findings, or the blame where there are none.
Fields FindingFields(const CheckedJob& check, size_t index);
// "only when x holds zeros; ordinary inputs agree"
std::string ConditionText(const Finding& finding);
// Versions, processor and seed.
Fields EnvironmentFields(const Job& job);

// "12% of its bound", "3.5 times its bound"
std::string UsageText(const Comparison& comparison);

}  // namespace netparity::cli
