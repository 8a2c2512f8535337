#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

#include "check/generator/generator.h"
#include "graph/testing/matchers.h"
#include "graph/testing/property.h"
#include "graph/text/text.h"
#include "runtime/context.h"

namespace netparity::test {
namespace {

// A copy that cannot be written, and that touches a page which cannot even be read.
Tensor Fenced(const Tensor& value, bool at_end) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t room = (value.byte_size() + page - 1) / page * page;
  auto* start = static_cast<char*>(
      mmap(nullptr, room + (2 * page), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* data = start + page + (at_end ? room - value.byte_size() : 0);
  mprotect(start + page, room, PROT_READ | PROT_WRITE);
  std::memcpy(data, value.data(), value.byte_size());
  mprotect(start + page, room, PROT_READ);
  return {value.type(),
          std::shared_ptr<void>(data, [=](void* /*data*/) { munmap(start, room + (2 * page)); })};
}

void ExpectSameWhenLent(const Graph& graph, const NamedTensors& inputs) {
  CompileOptions options = {.rewrite = {.backend = "onednn"}, .allow_fallback = false};
  const NamedTensors expected = Context(Compile(graph, options)).Run(inputs);
  options.least_lent_bytes = 1;
  options.only_runs = true;
  Context context(Compile(graph, options));
  for (const bool at_end : {true, false}) {
    NamedTensors fenced;
    for (const auto& [name, value] : inputs) fenced.emplace(name, Fenced(value, at_end));
    Expect(context.Run(fenced) == expected, "the outputs differ");
  }
}

TEST(LentInputsTest, KernelsNeitherWriteThemNorReadPastThem) {
  ForAll(1500, [] {
    const auto [graph, inputs] = GenerateGraph({Pick, PickSeed});
    Note(PrintGraph(graph));
    ExpectSameWhenLent(graph, inputs);
  });
}

TEST(LentInputsTest, TakeNoRoomInTheArena) {
  const Graph graph = ParseGraph(R"(
      x = Input f32[1000,100]
      y = Slice(x) {starts=[0,0], steps=[1,1], shape=[1,100]}
      return y)");
  const auto plan = Compile(graph, {.rewrite = {.backend = "onednn"}, .least_lent_bytes = 1});
  EXPECT_LT(plan->memory.arena_bytes, 1000);
}

}  // namespace
}  // namespace netparity::test
