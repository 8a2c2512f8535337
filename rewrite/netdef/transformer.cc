#include "rewrite/netdef/transformer.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "formats/caffe2/arguments.h"
#include "formats/caffe2/devices.h"
#include "formats/caffe2/export.h"
#include "formats/caffe2/import.h"
#include "graph/error.h"
#include "rewrite/netdef/edits.h"
#include "rewrite/pipeline.h"

namespace netparity::caffe2 {
namespace {

using Edit = void (*)(wire::NetDef& net, wire::NetDef& init);

template <void (*kEdit)(wire::NetDef&)>
void OfPredictNet(wire::NetDef& net, wire::NetDef& /*init*/) {
  kEdit(net);
}

const std::map<std::string_view, Edit>& PlainTransforms() {
  static const std::map<std::string_view, Edit> kEdits = {
      {"AddNNPACK", OfPredictNet<AddNnpack>},
      {"DeadCodeElim", OfPredictNet<DeadCodeElim>},
      {"FuseNNPACKConvRelu", OfPredictNet<FuseNnpackConvRelu>},
      {"RewriteForMKLDNN", RewriteForMkldnn}};
  return kEdits;
}

// What a net leaves to the positions of its operators must be said before those change.
void SpellOutDefaults(wire::NetDef& net) {
  if (net.external_output().empty()) net.add_external_output(OutputsOf(net)[0]);
  for (int index = 0; index < net.op_size(); ++index) {
    wire::OperatorDef& op = *net.mutable_op(index);
    const bool is_random =
        op.type() == "Dropout" ? !Arguments(op).Flag("is_test") : op.type().ends_with("Fill");
    if (!is_random || DeviceOf(op, net).has_random_seed()) continue;
    wire::DeviceOption device = DeviceOf(op, net);
    device.set_random_seed(index + 1);
    *op.mutable_device_option() = device;
  }
}

NetPair Edited(const NetPair& nets, Edit edit) {
  wire::NetDef net = nets.predict.proto();
  wire::NetDef init = nets.init ? nets.init->proto() : wire::NetDef();
  WithContext(nets.predict.origin(), [&] {
    SpellOutDefaults(net);
    edit(net, init);
  });
  return {Net::Of(std::move(net), nets.predict.origin()),
          nets.init ? std::optional(Net::Of(std::move(init), nets.init->origin())) : std::nullopt};
}

}  // namespace

bool IsPlainTransform(std::string_view name) { return PlainTransforms().contains(name); }

NetPair Transform(std::string_view name, const NetPair& nets, const ImportOptions& inputs) {
  if (IsPlainTransform(name)) return Edited(nets, PlainTransforms().at(name));
  const RewriteOptions options = {
      .backend = "onednn", .passes = {{FindPass(name).name}}, .only_listed = true};
  const Model model =
      ImportModel(nets.predict, nets.init ? RunFills(*nets.init) : NamedTensors(), inputs);
  return ToNets(Rewrite(model.graph, options).graph);
}

NetPair ToNets(const Graph& graph) {
  NetPair nets = ExportModel(graph);
  if (std::ranges::count(graph.nodes(), "onednn", &Node::backend) == 0) return nets;
  return Edited(nets, RewriteForMkldnn);
}

}  // namespace netparity::caffe2
