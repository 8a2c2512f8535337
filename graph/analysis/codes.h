// What passes and checks ask about quantised values.
#pragma once

#include "graph/graph.h"

namespace netparity {

// Whether it rounds values to codes as it runs. A tie may then flip a code, and that flips others.
bool HasQuantizers(const Graph& graph);

// The Dequantize that gives the value, perhaps through transposes and reshapes. Null if none does.
const Node* DequantizeBehind(Value value);

// Whether they are one value, or equal literals.
bool AreEqual(Value a, Value b);

// The Quantize that this Dequantize undoes, with the same scale and zero point. Null if none.
const Node* UndoneQuantize(const Node& dequantize);

}  // namespace netparity
