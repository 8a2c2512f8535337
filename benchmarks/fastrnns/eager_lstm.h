// The inputs and outputs are those of LstmModel.
#pragma once

#include "benchmarks/common/runner.h"
#include "models/lstm.h"

namespace netparity::bench {

// A loop over the cell, in plain operators.
EagerFunction LoopedLstm(const LstmSpec& spec);

// The vendor's fused LSTM where that is switched on, and otherwise LibTorch's own. It has no layer
// norm.
EagerFunction BuiltInLstm(const LstmSpec& spec);

// The function, followed by as many layer norms as a layer-norm LSTM has. It is only a lower bound
// on the cost of one.
EagerFunction WithIdleLayerNorms(EagerFunction lstm, const LstmSpec& spec);

}  // namespace netparity::bench
