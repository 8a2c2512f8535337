#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "graph/text/scanner.h"
#include "graph/text/text.h"

namespace netparity {
namespace {

// Larger constants are not for reading, and base64 is a third of the size.
constexpr int64_t kMostDecimalValues = 64;

std::string Quoted(const std::string& name) {
  const bool is_keyword = name == "return" || name == "from" || name == "on" || name == "netparity";
  const bool is_word =
      !name.empty() && !name.starts_with("//") && std::ranges::all_of(name, IsWordCharacter);
  return is_word && !is_keyword ? name : '"' + absl::Utf8SafeCEscape(name) + '"';
}

template <typename Range, typename Print>
std::string Joined(const Range& items, const Print& print) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(print(item));
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string Names(const Values& values) {
  return Joined(values, [](Value value) { return Quoted(value.name()); });
}

class FieldPrinter final : public FieldVisitor {
 public:
  // " {a=1, b=2}", or nothing. Defaults are printed too, so a text does not depend on them.
  static std::string Print(Op op) {
    FieldPrinter printer;
    VisitFields(op, printer);
    return printer.fields_.empty() ? "" : fmt::format(" {{{}}}", fmt::join(printer.fields_, ", "));
  }

  void operator()(std::string_view name, bool& value) override { Add(name, value); }
  void operator()(std::string_view name, int64_t& value) override { Add(name, value); }
  void operator()(std::string_view name, float& value) override { Add(name, value); }
  void operator()(std::string_view name, Ints& value) override { Add(name, ToString(value)); }
  void operator()(std::string_view name, PostOps& value) override {
    if (value.steps.empty()) return;
    const std::string steps = Joined(value.steps, [](const PostOps::Step& step) {
      const Op op = std::visit([](const auto& typed) { return Op(typed); }, step);
      return std::string(OpName(op)) + Print(op);
    });
    Add(name, "[" + steps + "]");
  }

 private:
  size_t Choice(std::string_view name, size_t current,
                std::span<const std::string_view> choices) override {
    Add(name, choices[current]);
    return current;
  }

  template <typename T>
  void Add(std::string_view name, const T& value) {
    fields_.push_back(fmt::format("{}={}", name, value));
  }

  std::vector<std::string> fields_;
};

std::string PrintValues(const Tensor& tensor) {
  // Decimals would lose a NaN's payload.
  if (tensor.size() > kMostDecimalValues || !AllFinite(tensor)) {
    const std::string_view bytes(static_cast<const char*>(tensor.data()), tensor.byte_size());
    return " base64 \"" + absl::Base64Escape(bytes) + '"';
  }
  return DispatchDType(tensor.dtype(), [&]<typename T> {
    return fmt::format(" {{{}}}", fmt::join(tensor.values<T>(), ", "));
  });
}

std::string PrintLine(const Node& node, bool with_values) {
  std::string line = fmt::format("{} = {}", Names(node.outputs()), OpName(node.op()));
  if (node.Is<Input>() || node.Is<Constant>()) {
    line += fmt::format(" {}", node.output().type());
    if (with_values && node.Is<Constant>()) line += PrintValues(node.As<Constant>().value);
  } else {
    line += fmt::format("({}){}", Names(node.inputs()), FieldPrinter::Print(node.op()));
  }
  if (node.backend() != kReferenceBackend) line += " on " + Quoted(node.backend());
  if (node.sources() != std::vector{node.name()}) line += " from " + Joined(node.sources(), Quoted);
  return line;
}

}  // namespace

std::string PrintOp(const Op& op) { return std::string(OpName(op)) + FieldPrinter::Print(op); }

std::string PrintNode(const Node& node) { return PrintLine(node, /*with_values=*/false); }

std::string PrintGraph(const Graph& graph) {
  std::string text = fmt::format("{} {}\n", kGraphTextMagic, kGraphTextVersion);
  for (const Node& node : graph.nodes()) text.append(PrintLine(node, /*with_values=*/true)) += '\n';
  const std::string outputs = Joined(graph.outputs(), [](const GraphOutput& output) {
    const std::string value = Quoted(output.value.name());
    return output.name == output.value.name() ? value : Quoted(output.name) + " = " + value;
  });
  return text.append("return ").append(outputs).append("\n");
}

}  // namespace netparity
