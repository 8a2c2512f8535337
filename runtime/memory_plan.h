// Lays buffers out in one arena, so that two share memory only if no step needs both.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace netparity {

// Buffers go by their indices.
struct MemoryNeeds {
  struct Step {
    std::vector<size_t> reads;
    // Each buffer is written by one step at most. The others are filled before the first step.
    std::vector<size_t> writes;
    // One of `reads`, of the same size, whose memory the first of `writes` may take.
    std::optional<size_t> may_overwrite;
    // Some of `reads`, each with the offset in the first of `writes` at which it may live.
    std::vector<std::pair<size_t, size_t>> may_embed;
  };

  std::vector<size_t> sizes;
  std::vector<Step> steps;
  // Read after the last step.
  std::vector<size_t> results;
};

struct MemoryPlan {
  std::vector<size_t> offsets;
  size_t arena_bytes = 0;
};

// Takes O(n log n) time for n steps.
MemoryPlan PlanMemory(const MemoryNeeds& needs);

}  // namespace netparity
