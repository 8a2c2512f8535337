// The order of our own passes in the default pipeline.
#pragma once

#include <span>
#include <string_view>

namespace netparity {

struct Stage {
  int number;
  std::string_view pass;
};

// In running order. A plugin's passes go between these by their numbers, and then by name, so the
// numbers are public.
std::span<const Stage> BuiltInStages();

}  // namespace netparity
