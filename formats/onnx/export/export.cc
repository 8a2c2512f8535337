#include "formats/onnx/export/export.h"

#include "formats/onnx/export/emitter.h"
#include "graph/error.h"
#include "graph/spell_out.h"

namespace netparity::onnx {

void ExportModel(const Graph& graph, const std::filesystem::path& path, Naming naming) {
  const Graph plain = SpellOut(graph, HasSpelling);
  Emitter out(plain);
  for (const Node& node : plain.nodes()) {
    if (!node.is_computed()) continue;
    out.Begin(node);
    WithContext(Describe(node), [&] { ExportNode(out); });
  }
  Writer writer = std::move(out).Finish();
  if (naming == Naming::kShort) writer.ShortenNames();
  std::move(writer).Save(path);
}

}  // namespace netparity::onnx
