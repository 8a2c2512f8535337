#include <string>

#include "rewrite/netdef/edits.h"

namespace netparity::caffe2 {

BlobNamer::BlobNamer(const wire::NetDef& net, const wire::NetDef& init) {
  for (const wire::NetDef* each : {&net, &init}) {
    taken_.insert(each->external_input().begin(), each->external_input().end());
    taken_.insert(each->external_output().begin(), each->external_output().end());
    for (const wire::OperatorDef& op : each->op()) {
      taken_.insert(op.input().begin(), op.input().end());
      taken_.insert(op.output().begin(), op.output().end());
    }
  }
}

std::string BlobNamer::Claim(const std::string& wanted) {
  std::string name = wanted;
  for (int attempt = 2; !taken_.insert(name).second; ++attempt)
    name = wanted + std::to_string(attempt);
  return name;
}

}  // namespace netparity::caffe2
