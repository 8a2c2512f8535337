#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "formats/caffe2/import.h"
#include "rewrite/netdef/edits.h"

namespace netparity::caffe2 {

void DeadCodeElim(wire::NetDef& net) {
  std::set<std::string> live(net.external_output().begin(), net.external_output().end());
  // What a net writes into a blob that it was given, such as a running mean, its next run reads.
  for (const std::string& blob : NeededBlobs(Net::Of(net))) live.insert(blob);
  std::vector<wire::OperatorDef> kept;
  for (const wire::OperatorDef& op : std::views::reverse(net.op())) {
    // An operator with no output is there for its effect.
    bool is_needed = op.output().empty();
    for (const std::string& output : op.output()) is_needed = live.erase(output) > 0 || is_needed;
    if (!is_needed) continue;
    live.insert(op.input().begin(), op.input().end());
    kept.push_back(op);
  }
  net.mutable_op()->Assign(kept.rbegin(), kept.rend());
}

}  // namespace netparity::caffe2
