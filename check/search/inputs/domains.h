// The values that a user could feed to each input, inferred from its type, its uses and its name.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "check/search/inputs/assumptions.h"

namespace netparity::search {

enum class Role : std::uint8_t { kReal, kInteger, kIndex, kPositions, kLength, kMask, kOverride };

// No real input is larger, so that its square still fits a float32.
inline constexpr double kLargestReal = 1e15;

struct Domain {
  Role role = Role::kReal;
  // A mask has only these two values, of which the high one keeps an element.
  ValueRange range = {-kLargestReal, kLargestReal};
  // Where plain draws lie.
  ValueRange ordinary = {-2, 2};
  // Whether a plain draw of a mask only pads the ends of rows. Flags are set at random.
  bool is_padding = false;
  // Values beyond the range that the model tests for, such as a label of -100.
  std::set<double> exceptions;
  std::set<Trait> without;
  std::set<double> never;
  // The graphs' own constants, which are worth trying.
  std::vector<double> landmarks;
  // Of an initializer that may be overridden.
  Tensor default_value;

  bool Allows(Trait trait) const { return !without.contains(trait); }
};
// "indices from 0 to 30521"
std::string format_as(const Domain& domain);

// By name. An input that is given has none.
using Domains = std::map<std::string, Domain, std::less<>>;

struct DomainHints {
  // Its constants are landmarks too. May be null.
  const Graph* candidate = nullptr;
  NamedTensors default_values;
  // The longest sequence, which is as much as a length can be. 0 if that is not known.
  int64_t longest = 0;
  // What a candidate in low precision can take. The user's own ranges win.
  std::map<std::string, ValueRange, std::less<>> limits;
  // Names that say more of some inputs than their own do.
  std::map<std::string, std::string, std::less<>> aliases;
};

Domains InferDomains(const Graph& model, const InputOptions& inputs, const Assumptions& assumptions,
                     const DomainHints& hints = {});

}  // namespace netparity::search
