#include "formats/caffe2/placer.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "graph/error.h"
#include "kernels/backend.h"

namespace netparity::caffe2 {

void Placer::Place(const wire::OperatorDef& op, const Values& inputs, size_t first_id,
                   Graph& graph) {
  const bool on_mkl = IsOnMkl(op, *net_);
  const bool reads_mkl = CopiesFromMkl(op) || (on_mkl && !CopiesToMkl(op));
  for (int i = 0; i < op.input_size(); ++i) {
    // Weights are given to each kernel wherever it runs.
    if (inputs[i].is_constant()) continue;
    Require(on_mkl_.emplace(op.input(i), reads_mkl).first->second == reads_mkl,
            "reads {} from the {} without a copy", op.input(i), reads_mkl ? "CPU" : "MKL device");
  }
  for (const std::string& output : op.output())
    on_mkl_[output] = CopiesToMkl(op) || (on_mkl && !CopiesFromMkl(op));
  has_copied_in_ |= CopiesToMkl(op);

  if (!on_mkl && op.engine() != kNnpackEngine) return;
  const std::vector<const Backend*> linked = AllBackends();
  const auto backend = std::ranges::find(linked, on_mkl ? "onednn" : "nnpack", &Backend::name);
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (backend == linked.end() || node.output().id() < first_id) break;
    if (node.is_computed() && (*backend)->Supports(node))
      graph.SetBackend(node, (*backend)->name());
  }
}

void Placer::RequireFetchable(const std::string& output, Value value) const {
  const bool is_left =
      has_copied_in_ && !value.is_constant() && on_mkl_.contains(output) && on_mkl_.at(output);
  Require(!is_left, "the output {} is left on the MKL device", output);
}

}  // namespace netparity::caffe2
