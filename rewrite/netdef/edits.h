// The transforms that edit only a NetDef's structure, and so need no weights or shapes.
#pragma once

#include <set>
#include <string>

#include "formats/caffe2/wire.pb.h"

namespace netparity::caffe2 {

// Each edits a predict net that declares its outputs, and whose random operators have seeds of
// their own.
void DeadCodeElim(wire::NetDef& net);
void AddNnpack(wire::NetDef& net);
void FuseNnpackConvRelu(wire::NetDef& net);
// `init` may be empty.
void RewriteForMkldnn(wire::NetDef& net, wire::NetDef& init);

// Gives names that no blob of the nets has.
class BlobNamer {
 public:
  BlobNamer(const wire::NetDef& net, const wire::NetDef& init = {});
  std::string Claim(const std::string& wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace netparity::caffe2
