#pragma once

#include <map>
#include <span>
#include <string>

#include "rewrite/pass.h"

namespace netparity {

// How many sites each pass rewrote. One that only declined has 0.
inline std::map<std::string, int> RewriteCounts(std::span<const Decision> decisions) {
  std::map<std::string, int> counts;
  for (const Decision& decision : decisions) counts[decision.pass] += decision.fired() ? 1 : 0;
  return counts;
}

}  // namespace netparity
