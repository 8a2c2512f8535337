#include "benchmarks/operators/definition.h"

namespace netparity::bench {
namespace {

void Build(const Config& config, OperatorCase& c) {
  const MatMul op = {config.Flag("trans_a"), config.Flag("trans_b")};
  const auto matrix = [&](const char* rows, const char* columns, bool transposed) {
    return transposed ? Shape{config.Int(columns), config.Int(rows)}
                      : Shape{config.Int(rows), config.Int(columns)};
  };
  c.Compute(op, {c.Marked("input_one", matrix("M", "N", op.transpose_a)),
                 c.Marked("input_two", matrix("N", "K", op.transpose_b))});
}

[[maybe_unused]] const bool kRegistered = RegisterOperator(
    {"matmul",
     OnEachDevice(ConfigList({"M", "N", "K", "trans_a", "trans_b"},
                             {{128, 128, 128, true, false}, {256, 256, 256, false, true}}, {},
                             "short") +
                  CrossProductConfigs({{"M", {64}},
                                       {"N", {512}},
                                       {"K", {512, 2048}},
                                       {"trans_a", {false, true}},
                                       {"trans_b", {true, false}}},
                                      "long")),
     Build});

}  // namespace
}  // namespace netparity::bench
