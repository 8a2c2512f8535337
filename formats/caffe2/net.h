#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace netparity::caffe2 {

namespace wire {
class NetDef;
}

// A Caffe2 NetDef. Immutable, and cheap to copy.
class Net {
 public:
  // Both take binary and text alike, and tell them apart by content.
  static Net Read(const std::filesystem::path& path);
  static Net Parse(std::string_view bytes, std::string origin = "net");

  static Net Of(wire::NetDef proto, std::string origin = "net");

  std::string Binary() const;
  std::string Text() const;

  const wire::NetDef& proto() const { return *proto_; }
  // What errors call it.
  const std::string& origin() const { return origin_; }

 private:
  std::shared_ptr<const wire::NetDef> proto_;
  std::string origin_;
};

// A model: a predict net, and perhaps the net that fills its parameters.
struct NetPair {
  Net predict;
  std::optional<Net> init;

  // As predict_net.pb, predict_net.pbtxt and init_net.pb.
  void Write(const std::filesystem::path& folder) const;
};

}  // namespace netparity::caffe2
