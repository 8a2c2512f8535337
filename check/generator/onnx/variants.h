// Picks one of the texts that a pattern stands for.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "graph/support/random.h"

namespace netparity::onnx_generator {

// A copy throws the same numbers.
class Dice {
 public:
  Dice(uint64_t seed, uint64_t stream) : random_(seed, stream) {}

  // From 0 to count - 1.
  int64_t Below(int64_t count) { return static_cast<int64_t>(Word() % count); }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  template <typename T>
  T PickOf(std::initializer_list<T> options) {
    return options.begin()[Below(std::ssize(options))];
  }
  uint64_t Word() { return random_.Word() + (throws_to_slip_-- == 0 ? 1 : 0); }

  // One throw, so many from now, falls on the next number.
  void SlipAfter(int64_t throws) { throws_to_slip_ = throws; }

 private:
  Random random_;
  int64_t throws_to_slip_ = -1;
};

using Definitions = std::map<std::string, std::string, std::less<>>;

// {a|b}    one of those texts
// {1..3}   one of those numbers
// {=2*3+1} the result, from left to right
// {k=a}    nothing, but $k is a from here on
// {k:a}    the same, but a stands here too
// $k       its definition, which is picked from anew each time
//
// Throws if the text uses a name that has no definition, or divides by 0.
std::string PickVariant(std::string_view text, Definitions definitions, Dice& dice);

}  // namespace netparity::onnx_generator
