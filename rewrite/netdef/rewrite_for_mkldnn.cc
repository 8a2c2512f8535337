#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/caffe2/devices.h"
#include "formats/caffe2/import.h"
#include "graph/error.h"
#include "rewrite/netdef/edits.h"

namespace netparity::caffe2 {
namespace {

bool RunsOnMkl(const wire::OperatorDef& op) {
  static const std::vector<std::string_view> kTypes = OperatorTypes();
  return std::ranges::binary_search(kTypes, op.type());
}

void MoveToMkl(wire::OperatorDef& op, const wire::NetDef& net) {
  wire::DeviceOption device;
  device.set_device_type(kMklDevice);
  device.set_device_id(0);
  if (DeviceOf(op, net).has_random_seed()) device.set_random_seed(DeviceOf(op, net).random_seed());
  *op.mutable_device_option() = device;
}

// Of the blobs that the net is given, those that it reads only as weights. They live on the device,
// and the rest are copied there.
std::set<std::string> FindParameters(const wire::NetDef& net,
                                     const std::vector<std::string>& given) {
  static const std::set<std::string_view> kLayers = {"AffineChannel", "Conv", "ConvFusion", "FC",
                                                     "SpatialBN"};
  std::set<std::string> parameters(given.begin(), given.end());
  for (const wire::OperatorDef& op : net.op()) {
    for (int i = 0; i < op.input_size(); ++i) {
      if (i == 0 || !kLayers.contains(op.type())) parameters.erase(op.input(i));
    }
  }
  for (const std::string& output : net.external_output()) parameters.erase(output);
  return parameters;
}

// Follows where the latest value of each blob lies, and under which name.
class Rewriter {
 public:
  Rewriter(const wire::NetDef& net, const wire::NetDef& init) : net_(&net), namer_(net, init) {
    const std::vector<std::string> given = NeededBlobs(Net::Of(net));
    parameters_ = FindParameters(net, given);
    for (const std::string& blob : given) {
      (parameters_.contains(blob) ? places_[blob].mkl : places_[blob].cpu) = blob;
      if (!parameters_.contains(blob)) data_.push_back(blob);
    }
    for (const wire::OperatorDef& op : net.op()) {
      for (const std::string& output : op.output()) ++writes_left_[output];
    }
  }

  const std::set<std::string>& parameters() const { return parameters_; }

  std::vector<wire::OperatorDef> Run() {
    for (const wire::OperatorDef& op : net_->op()) Add(op);
    for (const std::string& output : net_->external_output()) {
      Require(places_.contains(output), "nothing produces the output {}", output);
      OnCpu(output);
    }
    // The caller sees an input that the net overwrites, too.
    for (const std::string& blob : data_) OnCpu(blob);
    return std::move(ops_);
  }

 private:
  struct Place {
    std::optional<std::string> cpu;
    std::optional<std::string> mkl;
  };

  void Add(wire::OperatorDef op) {
    const bool on_mkl = RunsOnMkl(op);
    for (std::string& input : *op.mutable_input()) input = on_mkl ? OnMkl(input) : OnCpu(input);
    for (std::string& output : *op.mutable_output()) {
      const bool is_result =
          --writes_left_[output] == 0 && std::ranges::count(net_->external_output(), output) > 0;
      Place& place = places_[output] = {};
      // The caller's blobs hold only CPU tensors.
      if (on_mkl && (is_result || std::ranges::count(data_, output) > 0))
        output = Twin(output, "__MKL__");
      (on_mkl ? place.mkl : place.cpu) = output;
    }
    if (on_mkl) {
      MoveToMkl(op, *net_);
      op.set_engine("");
    }
    ops_.push_back(std::move(op));
  }

  std::string Twin(const std::string& blob, const char* suffix) {
    std::string& twin = twins_[{blob, suffix}];
    if (twin.empty()) twin = namer_.Claim(blob + suffix);
    return twin;
  }

  std::string OnMkl(const std::string& blob) {
    Place& place = places_.at(blob);
    if (!place.mkl) place.mkl = AddCopy("CopyCPUToMKL", place.cpu.value(), Twin(blob, "__MKL__"));
    return *place.mkl;
  }

  std::string OnCpu(const std::string& blob) {
    Place& place = places_.at(blob);
    if (!place.cpu)
      place.cpu = AddCopy("CopyMKLToCPU", place.mkl.value(),
                          place.mkl == blob ? Twin(blob, "__CPU__") : blob);
    return *place.cpu;
  }

  std::string AddCopy(const char* type, const std::string& from, const std::string& to) {
    wire::OperatorDef& copy = ops_.emplace_back();
    copy.add_input(from);
    copy.add_output(to);
    copy.set_name("");
    copy.set_type(type);
    MoveToMkl(copy, {});
    copy.set_engine("");
    return to;
  }

  const wire::NetDef* net_;
  BlobNamer namer_;
  std::set<std::string> parameters_;
  std::vector<std::string> data_;
  std::map<std::string, Place> places_;
  std::map<std::string, int> writes_left_;
  std::map<std::pair<std::string, std::string>, std::string> twins_;
  std::vector<wire::OperatorDef> ops_;
};

}  // namespace

void RewriteForMkldnn(wire::NetDef& net, wire::NetDef& init) {
  if (std::ranges::any_of(net.op(), [&](const wire::OperatorDef& op) { return IsOnMkl(op, net); }))
    return;
  Rewriter rewriter(net, init);
  const std::vector<wire::OperatorDef> ops = rewriter.Run();
  net.mutable_op()->Assign(ops.begin(), ops.end());
  for (wire::OperatorDef& fill : *init.mutable_op()) {
    if (fill.output_size() == 1 && rewriter.parameters().contains(fill.output(0)))
      MoveToMkl(fill, init);
  }
}

}  // namespace netparity::caffe2
