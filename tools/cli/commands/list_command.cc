#include "formats/caffe2/import.h"
#include "formats/onnx/import.h"
#include "kernels/backend.h"
#include "models/models.h"
#include "rewrite/pass.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {

ExitStatus ListCommand(const Flags& flags) {
  std::vector<Row> rows;
  const auto add = [&](std::string_view name, std::string_view detail) {
    rows.push_back({std::string(name), std::string(detail)});
  };
  if (flags.topic == "models") {
    for (const BuiltInModel& model : BuiltInModels()) add(model.name, model.description);
  } else if (flags.topic == "passes") {
    for (const Pass* pass : AllPasses()) add(pass->name, pass->description);
  } else if (flags.topic == "backends") {
    for (const Backend* backend : AllBackends()) add(backend->name(), backend->Description());
  } else {
    for (const std::string_view type : onnx::OperatorTypes()) add(type, "onnx");
    for (const std::string_view type : caffe2::OperatorTypes()) add(type, "caffe2");
    for (const Op& op : AllOps()) add(OpName(op), "graph");
  }
  PrintTable(rows);
  return kDone;
}

}  // namespace netparity::cli
