// Small valid inputs for each reader to start from. They are read from the runfiles.

#pragma once

#include <string>
#include <vector>

namespace netparity::fuzz {

// Between them they have every operator.
std::vector<std::string> TextSeeds();
std::vector<std::string> OnnxSeeds();
std::vector<std::string> OnnxTextSeeds();
// Each is one net that fills its inputs and its weights, and then predicts; in binary and in text.
std::vector<std::string> Caffe2Seeds();
std::vector<std::string> NpySeeds();
std::vector<std::string> NpzSeeds();
// A letter for the flag, and then a line for each of its words.
std::vector<std::string> FlagSeeds();
std::vector<std::string> AssumptionSeeds();
std::vector<std::string> JournalSeeds();

}  // namespace netparity::fuzz
