// The lines that open the reports of `check`, `inspect` and `bench`, and those that they share.
#pragma once

#include <map>
#include <string>

#include "jobs/judge.h"

namespace netparity::cli {

using jobs::CheckedJob;
using jobs::Job;

// The model and its inputs, the backend, what was fused and what fell back.
void PrintSummary(const Job& job);

// The lines of PrintSummary, each a label and a value.
using Fields = std::vector<std::pair<std::string, std::string>>;
Fields SummaryFields(const Job& job);
void PrintFields(const Fields& fields);
std::string TimingText(const Timing& timing);

// The nodes of the user's model that a node stands for: "conv1+bn1+relu1".
std::string SourceNames(const std::vector<std::string>& sources);

// The operators of those nodes, as the user's file spells them.
std::vector<std::string> OperatorsOf(const Model& model, const std::vector<std::string>& nodes);
// Of a node of the model's graph or of its rewrite: "Conv+BatchNormalization+Relu".
std::string OperatorText(const Model& model, const Node& node);

std::string StepOperator(const Job& job, const Step& step);
// Whether it runs in one call with the step before it.
bool IsJoinedToPrevious(const Plan& plan, const Step& step);
// With a plus before it if so.
std::string KernelText(const Plan& plan, const Step& step);
double StepFlops(const Step& step);

// Of more inputs or outputs whose names differ only in numbers, such as caches, one is shown.
inline constexpr size_t kMostAlike = 3;
std::string WithoutDigits(std::string name);
void AddFirstOfAlike(const std::string& label, const Fields& by_name, Fields& fields);

}  // namespace netparity::cli
