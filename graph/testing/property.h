// Seeded RapidCheck properties. RapidCheck's own headers are slow to compile, so they stay behind
// these few functions.
//
//   ForAll(100, [] {
//     const int64_t n = Pick(1, 9);
//     Expect(n * n >= n, "squaring shrank it");
//   });
//
// A failure is shrunk, and printed with the command that replays it.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>

#include "graph/tensor_type.h"

namespace netparity::test {

void ForAll(int cases, const std::function<void()>& property);

// The rest work only inside a property. Choices shrink towards their first option.
int64_t Pick(int64_t least, int64_t most);
inline bool PickBool() { return Pick(0, 1) == 1; }
template <typename T>
T PickOf(std::initializer_list<T> options) {
  return options.begin()[Pick(0, std::ssize(options) - 1)];
}
Ints PickInts(int64_t count, int64_t least, int64_t most);
Ints PickPermutation(int64_t count);
// For bulk data. It does not shrink.
uint64_t PickSeed();

// Discards the case unless the condition holds.
void Assume(bool condition);
void Expect(bool condition, const std::string& otherwise);
inline void ExpectNo(const std::optional<std::string>& problem) {
  Expect(!problem, problem.value_or(""));
}
// Shown if the case fails.
void Note(const std::string& text);

}  // namespace netparity::test
