// Each operator alone, over generated shapes, attributes and layouts; and again with NaN and
// infinity among its operands.
#pragma once

#include <functional>

#include "equivalence_tests/harness.h"

namespace netparity::test {

class OperatorTest : public BackendTest, public testing::WithParamInterface<bool> {
 protected:
  // `emit` adds the operator, and gives its results.
  static void ForAllOperands(const std::function<Values(GraphPicker&)>& emit, int cases = 100);
};

Shape PickShape(int64_t least_rank = 0);

// [batch, channels] and up to three more.
Shape PickChanneledShape();

// Any but f64, which only the reference has.
DType PickDType();

// Small whole numbers, in any layout.
Value PickTyped(GraphPicker& picker, DType dtype, const Shape& shape);

}  // namespace netparity::test
