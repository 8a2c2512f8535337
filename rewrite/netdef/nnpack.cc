#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/caffe2/arguments.h"
#include "formats/caffe2/devices.h"
#include "formats/caffe2/emitter.h"
#include "rewrite/netdef/edits.h"

namespace netparity::caffe2 {
namespace {

// A window argument in whichever of its spellings has precedence.
Ints PerAxis(const Arguments& args, const std::string& name, int64_t otherwise) {
  if (Ints list = args.IntList(name + "s"); !list.empty()) return list;
  if (!args.Has(name) && args.Has(name + "_h") && args.Has(name + "_w"))
    return {args.Int(name + "_h", 0), args.Int(name + "_w", 0)};
  return Ints(2, args.Int(name, otherwise));
}

bool SuitsNnpack(const wire::OperatorDef& op) {
  if (op.type() != "Conv" || op.input_size() != 3) return false;
  const Arguments args(op);
  const Ints kernel = PerAxis(args, "kernel", 0);
  const Ints ones = {1, 1};
  // NNPACK's engine would honour an activation that the others ignore.
  return args.String("order", "") == "NCHW" && PerAxis(args, "stride", 1) == ones &&
         PerAxis(args, "dilation", 1) == ones && kernel.size() == 2 &&
         (kernel[0] == 1) == (kernel[1] == 1) && !args.Has("activation");
}

bool TakesActivation(const wire::OperatorDef& op) {
  if (op.type() != "Conv" || op.engine() != kNnpackEngine || op.output_size() != 1) return false;
  const Arguments args(op);
  const std::string algorithm = args.String("algo", "AUTO");
  if (args.Has("activation")) return false;
  if (algorithm == "AUTO")
    return PerAxis(args, "stride", 1) == Ints{1, 1} &&
           std::ranges::min(PerAxis(args, "kernel", 0)) >= 2;
  return algorithm == "WINOGRAD" || algorithm == "WINOGRAD_FP16" || algorithm == "FT8x8" ||
         algorithm == "FT16x16";
}

template <typename Names>
bool Has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// What becomes of the blob that an operator writes.
struct Uses {
  std::vector<int> readers;
  bool is_net_output = false;
};

Uses UsesOf(const wire::NetDef& net, int writer) {
  const std::string& blob = net.op(writer).output(0);
  Uses uses;
  for (int index = writer + 1; index < net.op_size(); ++index) {
    if (Has(net.op(index).input(), blob)) uses.readers.push_back(index);
    if (Has(net.op(index).output(), blob)) return uses;
  }
  uses.is_net_output = Has(net.external_output(), blob);
  return uses;
}

// Makes the convolution write the relu's result. False if no name is free for that.
bool TakeOverResult(wire::NetDef& net, int conv, int relu, BlobNamer& namer) {
  std::string name = net.op(relu).output(0);
  // It is written earlier now, and not in place.
  bool is_busy = Has(net.op(conv).input(), name);
  for (int index = conv + 1; index < relu; ++index)
    is_busy = is_busy || Has(net.op(index).input(), name) || Has(net.op(index).output(), name);
  if (is_busy) {
    const Uses uses = UsesOf(net, relu);
    if (uses.is_net_output) return false;
    const std::string old = std::exchange(name, namer.Claim(name + "_fusion_fix"));
    for (const int reader : uses.readers)
      std::ranges::replace(*net.mutable_op(reader)->mutable_input(), old, name);
  }
  net.mutable_op(conv)->set_output(0, name);
  return true;
}

}  // namespace

void AddNnpack(wire::NetDef& net) {
  for (wire::OperatorDef& op : *net.mutable_op()) {
    if (IsOnMkl(op, net) || !SuitsNnpack(op)) continue;
    op.set_engine(kNnpackEngine);
    if (!Arguments(op).Has("convolution_transform_strategy"))
      AddArgument(op, {"convolution_transform_strategy", "PRECOMPUTE"});
  }
}

void FuseNnpackConvRelu(wire::NetDef& net) {
  BlobNamer namer(net);
  for (int conv = 0; conv < net.op_size(); ++conv) {
    if (!TakesActivation(net.op(conv))) continue;
    const Uses uses = UsesOf(net, conv);
    if (uses.is_net_output || uses.readers.size() != 1) continue;
    const int relu = uses.readers[0];
    if (net.op(relu).type() != "Relu" || net.op(relu).output_size() != 1 ||
        !TakeOverResult(net, conv, relu, namer))
      continue;
    AddArgument(*net.mutable_op(conv), {"activation", "Relu"});
    net.mutable_op()->DeleteSubrange(relu, 1);
  }
}

}  // namespace netparity::caffe2
