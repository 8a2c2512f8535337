// What the tests of passes share.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "graph/testing/graph_picker.h"
#include "graph/testing/property.h"

namespace netparity::test {

// In a property: the pass fires `sites` times, keeps the results (by default to float64's
// rounding), and leaves its caller's graph alone. Gives the rewritten graph.
Graph ExpectFiresAndKeepsResults(const std::string& pass, const Example& example, int sites = 1,
                                 double tolerance = 1e-11);

// Whether the pass changes nothing in the graph, and gives that reason. With an empty reason it
// must not even take the graph for its business.
testing::AssertionResult Declines(const std::string& pass, const std::string& graph,
                                  const std::string& reason);

// Without the transposes that GraphPicker puts behind inputs.
size_t ComputedNodeCount(const Graph& graph);

// A transposed convolution or a matrix product, with constant weights and its channels on axis 1.
Value PickLayer(GraphPicker& p);

}  // namespace netparity::test
