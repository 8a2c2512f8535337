#include "runtime/memory_plan.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "graph/testing/property.h"

namespace netparity::test {
namespace {

MemoryNeeds PickNeeds() {
  MemoryNeeds needs;
  const auto add_buffer = [&] {
    needs.sizes.push_back(PickOf<size_t>({64, 64, 100, 0, 1000}));
    return needs.sizes.size() - 1;
  };
  for (int64_t inputs = Pick(1, 3); inputs > 0; --inputs) add_buffer();
  const auto any = [&] {
    return needs.sizes.size() - 1 - Pick(0, std::min<int64_t>(4, std::ssize(needs.sizes) - 1));
  };
  for (int64_t steps = Pick(1, 25); steps > 0; --steps) {
    MemoryNeeds::Step& step = needs.steps.emplace_back();
    for (int64_t reads = Pick(1, 3); reads > 0; --reads) step.reads.push_back(any());
    if (PickBool()) step.may_overwrite = step.reads[0];
    for (int64_t writes = Pick(1, 2); writes > 0; --writes) step.writes.push_back(add_buffer());
    if (step.may_overwrite) needs.sizes[step.writes[0]] = needs.sizes[step.reads[0]];
  }
  needs.results = {any(), static_cast<size_t>(Pick(0, std::ssize(needs.sizes) - 1))};
  return needs;
}

// Each byte holds the index of the buffer that wrote it last.
class Simulation {
 public:
  explicit Simulation(const MemoryNeeds& needs)
      : needs_(needs), plan_(PlanMemory(needs)), arena_(plan_.arena_bytes) {}

  void Write(size_t buffer) { std::ranges::fill(Bytes(buffer), buffer); }
  void Read(size_t buffer) {
    Expect(std::ranges::count(Bytes(buffer), buffer) == std::ssize(Bytes(buffer)),
           "a live buffer was overwritten");
  }

  void Run(const MemoryNeeds::Step& step) {
    for (const size_t buffer : step.reads) Read(buffer);
    for (const size_t buffer : step.writes) Write(buffer);
    for (const size_t buffer : step.writes) Read(buffer);
    // A kernel reads while it writes. Only its first read, element by element, may be in place.
    const size_t first = step.reads[0];
    const bool in_place = step.may_overwrite &&
                          plan_.offsets[first] == plan_.offsets[step.writes[0]] &&
                          needs_.sizes[first] == needs_.sizes[step.writes[0]];
    for (const size_t buffer : std::span(step.reads).subspan(in_place ? 1 : 0)) Read(buffer);
  }

 private:
  std::span<size_t> Bytes(size_t buffer) {
    Expect(plan_.offsets[buffer] + needs_.sizes[buffer] <= arena_.size(),
           "a buffer leaves the arena");
    return std::span(arena_).subspan(plan_.offsets[buffer], needs_.sizes[buffer]);
  }

  const MemoryNeeds& needs_;
  MemoryPlan plan_;
  std::vector<size_t> arena_;
};

TEST(MemoryPlanTest, NoLiveBufferIsOverwritten) {
  ForAll(500, [] {
    const MemoryNeeds needs = PickNeeds();
    Simulation simulation(needs);
    for (size_t input = 0; input < needs.steps[0].writes[0]; ++input) simulation.Write(input);
    for (const MemoryNeeds::Step& step : needs.steps) simulation.Run(step);
    for (const size_t result : needs.results) simulation.Read(result);
  });
}

TEST(MemoryPlanTest, OperandsLiveInsideTheirConcatenationWhereTheyCan) {
  // Buffer 1 is joined twice, and buffer 3 would not start on a cache line.
  const MemoryPlan plan =
      PlanMemory({.sizes = {64, 64, 8, 8, 144},
                  .steps = {{{0}, {1}},
                            {{0}, {2}},
                            {{0}, {3}},
                            {.reads = {1, 1, 2, 3},
                             .writes = {4},
                             .may_embed = {{1, 0}, {1, 64}, {2, 128}, {3, 136}}}},
                  .results = {4}});
  EXPECT_EQ(plan.offsets[1], plan.offsets[4]);
  EXPECT_EQ(plan.offsets[2], plan.offsets[4] + 128);
  EXPECT_TRUE(plan.offsets[3] < plan.offsets[4] || plan.offsets[3] >= plan.offsets[4] + 144);
}

TEST(MemoryPlanTest, AChainNeedsTwoBuffersOrOneInPlace) {
  for (const bool in_place : {false, true}) {
    MemoryNeeds needs = {.sizes = std::vector<size_t>(101, 640), .results = {100}};
    for (size_t i = 0; i < 100; ++i)
      needs.steps.push_back({{i}, {i + 1}, in_place ? std::optional(i) : std::nullopt});
    EXPECT_EQ(PlanMemory(needs).arena_bytes, in_place ? 640 : 1280);
  }
}

}  // namespace
}  // namespace netparity::test
