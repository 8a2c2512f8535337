#include "tools/cli/reports/drawing.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "graph/error.h"
#include "tools/cli/reports/escaping.h"
#include "tools/cli/reports/summary.h"

namespace netparity::cli {
namespace {

using Names = std::vector<std::string>;

struct Box {
  // The file's nodes that it stands for.
  Names nodes;
  std::string op;
  // The positions of the boxes that it reads, which come before it.
  std::vector<size_t> reads;
};
using Boxes = std::vector<Box>;

// A trace has the file's own nodes, and those that were folded too.
Boxes BoxesOf(const Trace& trace) {
  Boxes boxes;
  std::map<std::string, size_t> makers;
  for (const TracedNode& node : trace) {
    if (node.inputs.empty()) continue;
    Box box = {{node.name}, node.type};
    for (const TracedValue& input : node.inputs) {
      if (!input.constant && makers.emplace(input.name, boxes.size()).second)
        boxes.push_back({{input.name}, "input"});
      if (makers.contains(input.name)) box.reads.push_back(makers.at(input.name));
    }
    for (const TracedValue& output : node.outputs) makers.emplace(output.name, boxes.size());
    boxes.push_back(box);
  }
  return boxes;
}

Boxes BoxesOf(const Model& model, const Graph& graph) {
  Boxes boxes;
  std::map<const Node*, size_t> places;
  for (const Node& node : graph.nodes()) {
    if (node.is_constant()) continue;
    Box box = {node.sources(), node.Is<Input>() ? "input" : OperatorText(model, node)};
    for (const Value input : node.inputs()) {
      if (!input.is_constant()) box.reads.push_back(places.at(&input.producer()));
    }
    const bool is_copy = node.Is<Copy>() && !box.reads.empty();
    places.emplace(&node, is_copy ? box.reads[0] : boxes.size());
    if (!is_copy) boxes.push_back(box);
  }
  return boxes;
}

bool IsAmong(const Box& box, const Names& names) {
  return std::ranges::find_first_of(box.nodes, names) != box.nodes.end();
}

// Those among `centre`, and as many of their neighbours as fit.
std::set<size_t> Excerpt(const Boxes& boxes, const Names& centre) {
  constexpr size_t kMostBoxes = 16;
  std::set<size_t> shown;
  for (size_t i = 0; i < boxes.size() && shown.size() < kMostBoxes; ++i) {
    if (IsAmong(boxes[i], centre)) shown.insert(i);
  }
  const std::set<size_t> inner = shown;
  for (size_t i = 0; i < boxes.size() && shown.size() < kMostBoxes; ++i) {
    for (const size_t read : boxes[i].reads) {
      if (inner.contains(i) || inner.contains(read)) shown.insert({i, read});
    }
  }
  return shown;
}

// The end of a long name tells it from its neighbours.
std::string Label(const std::string& text) {
  constexpr size_t kMostBytes = 24;
  size_t start = text.size() - std::min(text.size(), kMostBytes);
  const auto is_inside_character = [&] {
    return (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U;
  };
  while (start > 0 && start < text.size() && is_inside_character()) ++start;
  return (start > 0 ? "&hellip;" : "") + Xml(text.substr(start));
}

std::string Figure(std::string_view caption, const Boxes& boxes, const Names& centre,
                   const Names& marked) {
  constexpr int kWidth = 170;
  constexpr int kHeight = 40;
  constexpr int kColumn = kWidth + 20;
  constexpr int kRow = kHeight + 24;
  struct Place {
    int column;
    int row;
  };
  std::map<size_t, Place> places;
  std::map<int, int> row_lengths;
  int columns = 0;
  for (const size_t index : Excerpt(boxes, centre)) {
    int row = 0;
    for (const size_t read : boxes[index].reads)
      row = std::max(row, places.contains(read) ? places.at(read).row + 1 : 0);
    places[index] = {row_lengths[row]++, row};
    columns = std::max(columns, row_lengths[row]);
  }
  if (places.empty()) return "";
  const auto middle = [](Place place) { return (place.column * kColumn) + (kWidth / 2) + 2; };
  const auto top = [](Place place) { return (place.row * kRow) + 2; };
  std::string edges;
  std::string shapes;
  for (const auto& [index, place] : places) {
    const Box& box = boxes[index];
    for (const size_t read : box.reads) {
      if (!places.contains(read)) continue;
      const Place from = places.at(read);
      if (place.row - from.row > 1 && place.column == from.column) {
        // It goes round the boxes on its way.
        const int side = middle(from) + (kWidth / 2);
        edges += fmt::format(R"(<path class="edge" d="M{0} {2} C{1} {2} {1} {3} {0} {3}"/>)", side,
                             side + 22, top(from) + (kHeight / 2), top(place) + (kHeight / 2));
      } else {
        edges += fmt::format(R"(<path class="edge" d="M{} {} L{} {}"/>)", middle(from),
                             top(from) + kHeight, middle(place), top(place));
      }
    }
    const std::string name = SourceNames(box.nodes);
    shapes += fmt::format(
        R"(<g><title>{0}</title><rect class="box{1}" x="{2}" y="{3}" width="{4}" height="{5}" rx="6"/><text class="operator" x="{6}" y="{7}" text-anchor="middle">{8}</text><text x="{6}" y="{9}" text-anchor="middle">{10}</text></g>)",
        Xml(name), IsAmong(box, marked) ? " marked" : "", middle(place) - (kWidth / 2), top(place),
        kWidth, kHeight, middle(place), top(place) + 17, Label(box.op), top(place) + 32,
        Label(name));
  }
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg width="{1}" height="{2}" viewBox="0 0 {1} {2}" role="img" aria-label="{0}">{3}{4}</svg></figure>
)",
      caption, (columns * kColumn) + 20, (std::ssize(row_lengths) * kRow) - 20, edges, shapes);
}

}  // namespace

std::string BlameDrawing(const jobs::Job& job, const Finding& finding) {
  const Names& blamed = finding.blame.site.nodes;
  if (blamed.empty()) return "";
  std::string html = Figure(
      "In the model",
      job.model_trace.empty() ? BoxesOf(job.model, job.model.graph) : BoxesOf(job.model_trace),
      blamed, blamed);
  const Names theirs = finding.blame.replacement.value_or(Names());
  // Where the candidate has nothing, the drawing shows the gap.
  const Names& centre = theirs.empty() ? finding.readers : theirs;
  if (!job.candidate_trace.empty()) {
    html += Figure("In the candidate", BoxesOf(job.candidate_trace), centre, theirs);
  } else if (job.candidate) {
    html +=
        Figure("In the candidate", BoxesOf(*job.candidate, job.candidate->graph), centre, theirs);
  } else if (job.plan) {
    html += Figure("In our rewrite", BoxesOf(job.model, job.plan->graph), blamed, blamed);
  }
  return fmt::format("<div class=\"graphs\">{}</div>\n", html);
}

}  // namespace netparity::cli
