#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <unordered_map>
#include <utility>

#include "graph/analysis/verifier.h"
#include "graph/support/limits.h"
#include "graph/text/scanner.h"
#include "graph/text/text.h"

namespace netparity {
namespace {

size_t ParseChoice(Scanner& scanner, std::span<const std::string_view> choices) {
  const std::string_view word = scanner.Word();
  const auto found = std::ranges::find(choices, word);
  if (found == choices.end()) Fail("\"{}\" is not one of {}", word, fmt::join(choices, ", "));
  return found - choices.begin();
}

bool ParseBool(Scanner& scanner) {
  return ParseChoice(scanner, std::to_array<std::string_view>({"false", "true"})) == 1;
}

Ints ParseInts(Scanner& scanner) {
  Ints values;
  scanner.Expect('[');
  scanner.List(']', [&] { values.push_back(scanner.Number<int64_t>()); });
  return values;
}

TensorType ParseType(Scanner& scanner) {
  const auto dtype = static_cast<DType>(ParseChoice(scanner, EnumNames(DType{})));
  return {dtype, ParseInts(scanner)};
}

Tensor ParseBase64(Scanner& scanner, const TensorType& type) {
  std::string bytes;
  Require(absl::Base64Unescape(scanner.Name(), &bytes), "the values are not valid base64");
  Require(bytes.size() == type.byte_size(), "{} needs {} bytes, got {}", type, type.byte_size(),
          bytes.size());
  Require(type.dtype != DType::kBool ||
              std::ranges::all_of(bytes, [](char byte) { return byte == 0 || byte == 1; }),
          "a boolean is neither 0 nor 1");
  Tensor tensor(type);
  std::memcpy(tensor.mutable_data(), bytes.data(), bytes.size());
  return tensor;
}

Tensor ParseTensor(Scanner& scanner) {
  const TensorType type = ParseType(scanner);
  if (scanner.AcceptKeyword("base64")) return ParseBase64(scanner, type);
  scanner.Expect('{');
  return DispatchDType(type.dtype, [&]<typename T> {
    std::vector<T> values;
    scanner.List('}', [&] {
      if constexpr (std::is_same_v<T, bool>) {
        values.push_back(ParseBool(scanner));
      } else {
        values.push_back(scanner.Number<T>());
      }
    });
    return Tensor::Of(type.shape, values);
  });
}

Op ParseOpName(Scanner& scanner) {
  static const std::vector<Op> kOps = AllOps();
  const std::string_view name = scanner.Word();
  const auto found = std::ranges::find(kOps, name, OpName);
  if (found == kOps.end()) FailUnsupported("unknown operator {}", name);
  return *found;
}

// Reads the value of the one field that has the given name.
class FieldParser final : public FieldVisitor {
 public:
  // "{a=1, b=2}", or nothing.
  static void Parse(Scanner& scanner, Op& op) {
    if (!scanner.Accept('{')) return;
    std::set<std::string_view> seen;
    scanner.List('}', [&] {
      FieldParser parser(scanner, scanner.Word());
      Require(seen.insert(parser.wanted_).second, "{} is given twice", parser.wanted_);
      scanner.Expect('=');
      VisitFields(op, parser);
      Require(parser.found_, "{} has no attribute {}", OpName(op), parser.wanted_);
    });
  }

  void operator()(std::string_view name, bool& value) override {
    if (Matches(name)) value = ParseBool(*scanner_);
  }
  void operator()(std::string_view name, int64_t& value) override {
    if (Matches(name)) value = scanner_->Number<int64_t>();
  }
  void operator()(std::string_view name, float& value) override {
    if (Matches(name)) value = scanner_->Number<float>();
  }
  void operator()(std::string_view name, Ints& value) override {
    if (Matches(name)) value = ParseInts(*scanner_);
  }
  void operator()(std::string_view name, PostOps& value) override {
    if (!Matches(name)) return;
    scanner_->Expect('[');
    scanner_->List(']', [&] {
      Op op = ParseOpName(*scanner_);
      const bool is_unary = std::holds_alternative<Unary>(op);
      Require(is_unary || std::holds_alternative<Binary>(op), "{} is no post-op", OpName(op));
      Parse(*scanner_, op);
      value.steps.push_back(is_unary ? PostOps::Step(std::get<Unary>(op)) : std::get<Binary>(op));
    });
  }

 private:
  FieldParser(Scanner& scanner, std::string_view wanted) : scanner_(&scanner), wanted_(wanted) {}

  size_t Choice(std::string_view name, size_t current,
                std::span<const std::string_view> choices) override {
    return Matches(name) ? ParseChoice(*scanner_, choices) : current;
  }

  bool Matches(std::string_view name) {
    found_ = found_ || name == wanted_;
    return name == wanted_;
  }

  Scanner* scanner_;
  std::string_view wanted_;
  bool found_ = false;
};

class GraphParser {
 public:
  explicit GraphParser(std::string_view text) : scanner_(text) {}

  Graph Parse() && {
    try {
      ParseHeader();
      while (!scanner_.AcceptKeyword("return")) {
        Require(!scanner_.AtEnd(), "the text ends before its return line");
        ParseNode();
      }
      ParseOutput();
      while (scanner_.Accept(',')) ParseOutput();
      Require(scanner_.AtEnd(), "the return line must come last");
    } catch (...) {
      RethrowWithContext(fmt::format("line {}", scanner_.line()));
    }
    Verify(graph_);
    return std::move(graph_);
  }

 private:
  void ParseHeader() {
    if (!scanner_.AcceptKeyword("netparity")) return;
    Require(scanner_.AcceptKeyword("graph"), "expected \"{}\" and a version", kGraphTextMagic);
    const int version = scanner_.Number<int>();
    if (version != kGraphTextVersion) {
      FailUnsupported("the text is of version {}, and this netparity reads version {}", version,
                      kGraphTextVersion);
    }
  }

  std::vector<std::string> ParseNames() {
    std::vector<std::string> names = {scanner_.Name()};
    while (scanner_.Accept(',')) names.push_back(scanner_.Name());
    return names;
  }

  void ParseNode() {
    NodeOptions options{.names = ParseNames()};
    scanner_.Expect('=');
    Op op = ParseOpName(scanner_);
    Values inputs;
    if (auto* input = std::get_if<Input>(&op)) {
      input->type = ParseType(scanner_);
    } else if (auto* constant = std::get_if<Constant>(&op)) {
      constant->value = ParseTensor(scanner_);
    } else {
      scanner_.Expect('(');
      scanner_.List(')', [&] { inputs.push_back(Find(scanner_.Name())); });
      FieldParser::Parse(scanner_, op);
    }
    if (scanner_.AcceptKeyword("on")) options.backend = scanner_.Name();
    if (scanner_.AcceptKeyword("from")) options.sources = ParseNames();

    const Node& node = graph_.Add(std::move(op), std::move(inputs), options);
    Require(node.output_count() == options.names.size(), "{} has {} result(s), not {}",
            OpName(node.op()), node.output_count(), options.names.size());
    for (const Value output : node.outputs()) {
      const std::string& name = options.names[output.index()];
      Require(values_.emplace(name, output).second, "{} is defined twice", name);
    }
  }

  void ParseOutput() {
    const std::string name = scanner_.Name();
    const std::string value = scanner_.Accept('=') ? scanner_.Name() : name;
    Require(values_.contains(value), "nothing produces the output {}", value);
    graph_.AddOutput(name, Find(value));
  }

  Value Find(const std::string& name) const {
    const auto found = values_.find(name);
    Require(found != values_.end(), "{} is not defined", name);
    return found->second;
  }

  Scanner scanner_;
  Graph graph_;
  std::unordered_map<std::string, Value> values_;
};

// Each operator has one list of operands, so they can be counted before any is built.
void RequireFewOperators(std::string_view text) {
  if (std::cmp_less_equal(std::ranges::count(text, '('), kMostOperators)) return;
  size_t count = 0;
  for (Scanner scanner(text); !scanner.AtEnd();) {
    if (scanner.Accept('(')) {
      RequireOperatorCount(++count);
    } else {
      scanner.Skip();
    }
  }
}

}  // namespace

Graph ParseGraph(std::string_view text) {
  RequireFewOperators(text);
  return GraphParser(text).Parse();
}

}  // namespace netparity
