// What netparity refuses to take on, so that a damaged or hostile file cannot exhaust the machine.
// Passing a limit is ErrorKind::kUnsupported.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace netparity {

// Operators in a file. An importer may spell them in four times as many nodes.
inline constexpr size_t kMostOperators = 250'000;
inline constexpr int64_t kMostRank = 32;
inline constexpr double kDefaultMemoryLimit = 16e9;

void RequireOperatorCount(size_t count);

// In bytes, for all the tensors that the process holds at once.
void SetMemoryLimit(double bytes);

// Throws unless so many more bytes fit. `what` needs them.
void RequireRoom(double bytes, std::string_view what);

// Whoever allocates a tensor's memory counts it here, and takes it off again with a negative
// number.
void CountMemory(int64_t bytes);

}  // namespace netparity
