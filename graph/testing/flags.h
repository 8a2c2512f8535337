// The flags that every test binary takes, as in `--test_arg=--seed=7`.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace netparity::test {

struct TestFlags {
  // Seeds the property tests.
  uint64_t seed = 1701;
  // Multiplies their number of cases.
  int effort = 1;
  // What an equivalence suite tests.
  std::string backend;
  std::string isa;
};

const TestFlags& Flags();

// False, with a message on stderr, if one is unknown or malformed.
bool ParseFlags(std::span<char* const> arguments);

}  // namespace netparity::test
