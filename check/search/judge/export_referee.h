// Judges an exported file by the program that it was exported from, which shows only its outputs.
#pragma once

#include "check/search/judge/referee.h"

namespace netparity::search {

// In a result of the original in its own precision, this stands for any finite number.
inline constexpr double kLeftOpen = 1e300;

// `got` is what the file gives, or none if it fails. The rules have the original.
std::optional<Difference> JudgeExport(const Graph& file, const NamedTensors& inputs,
                                      const std::optional<NamedTensors>& got, const Rules& rules,
                                      Budget& budget);

}  // namespace netparity::search
