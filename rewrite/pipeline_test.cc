#include "rewrite/pipeline.h"

#include "graph/testing/matchers.h"
#include "graph/text/text.h"

namespace netparity::test {
namespace {

using testing::ElementsAre;

void Nothing(Graph& /*graph*/, PassContext& /*context*/) {}

void MakeACycle(Graph& graph, PassContext& /*context*/) {
  const Node& last = graph.nodes().back();
  graph.SetInput(last, 0, last.output());
}

[[maybe_unused]] const bool kRegistered =
    RegisterPass({.name = "Place", .stages = {9}, .implied = true, .run = Nothing}) &&
    RegisterPass({.name = "Twice", .stages = {1, 3}, .run = Nothing}) &&
    RegisterPass({.name = "Once", .stages = {2}, .run = Nothing}) &&
    RegisterPass({.name = "Broken", .run = MakeACycle});

std::vector<std::string> Chosen(const RewriteOptions& options) {
  std::vector<std::string> names;
  for (const Pass* pass : ChoosePasses(options)) names.push_back(pass->name);
  return names;
}

TEST(PipelineTest, ChoosesPasses) {
  EXPECT_THAT(Chosen({.backend = "fast"}), ElementsAre("Twice", "Once", "Twice", "Place"));
  EXPECT_THAT(Chosen({.backend = "fast", .disabled_passes = {"Twice"}}),
              ElementsAre("Once", "Place"));
  EXPECT_THAT(Chosen({.backend = "fast", .passes = {{"Once"}}}), ElementsAre("Once", "Place"));
  EXPECT_THAT(Chosen({.backend = "fast", .passes = std::vector<std::string>{"Place", "Once"}}),
              ElementsAre("Place", "Once"));
  EXPECT_THAT(Chosen({.backend = "libtorch"}), ElementsAre());
}

TEST(PipelineTest, AnUnknownNameIsAnError) {
  EXPECT_THAT([] { Chosen({.disabled_passes = {"once"}}); },
              FailsWith("Transformation once not found"));
}

TEST(PipelineTest, NamesThePassThatBreaksTheGraph) {
  const Graph graph = ParseGraph("x = Input f32[1] y = Unary(x) return y");
  EXPECT_THAT([&] { Rewrite(graph, {.passes = {{"Broken"}}}); },
              FailsWith("pass Broken: node y", ErrorKind::kInternal));
}

}  // namespace
}  // namespace netparity::test
