#pragma once

#include <filesystem>
#include <memory>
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

  const wire::NetDef& proto() const { return *proto_; }
  // What errors call it.
  const std::string& origin() const { return origin_; }

 private:
  std::shared_ptr<const wire::NetDef> proto_;
  std::string origin_;
};

}  // namespace netparity::caffe2
