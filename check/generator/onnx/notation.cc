#include "check/generator/onnx/notation.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "check/data/inputs.h"
#include "graph/error.h"

namespace netparity::onnx_generator {
namespace {

std::optional<DType> TypeNamed(std::string_view name) {
  for (const DType dtype : {DType::kF32, DType::kF64, DType::kF16, DType::kI32, DType::kI64,
                            DType::kI8, DType::kU8, DType::kBool}) {
    if (TypeName(dtype) == name) return dtype;
  }
  return std::nullopt;
}

Tensor Repeating(const TensorType& type, const std::vector<double>& values) {
  Tensor tensor(TensorType{DType::kF64, type.shape});
  for (size_t i = 0; double& value : tensor.mutable_values<double>())
    value = values[i++ % values.size()];
  return tensor.ConvertedTo(type.dtype);
}

// NOLINTBEGIN(misc-no-recursion): as deep as our own patterns nest their calls.
class Reader {
 public:
  Reader(const Port& x, Draft& draft, Dice& dice, Emitter& emitter)
      : x_(&x), draft_(&draft), dice_(&dice), emitter_(&emitter), variables_{{"x", {x.name}}} {}

  Names Statement(std::string_view text) {
    rest_ = text;
    if (Take("@")) {
      const bool is_latest = Take("..");
      const int64_t opset = std::stoi(Word());
      Require(is_latest ? draft_->opset <= opset : draft_->opset >= opset,
              "it needs another opset");
      return {};
    }
    Names targets;
    if (const size_t end = rest_.find_first_of("=(<[");
        end != std::string::npos && rest_[end] == '=') {
      targets = absl::StrSplit(rest_.substr(0, end), absl::ByAnyChar(", "), absl::SkipEmpty());
      rest_.remove_prefix(end + 1);
    }
    std::vector<Operand> values = Expression(std::max<size_t>(targets.size(), 1));
    while (Take(",")) values.push_back(Expression(1)[0]);
    if (!absl::StripAsciiWhitespace(rest_).empty()) FailInternal("cannot read {}", rest_);
    Names names(values.size());
    for (size_t i = 0; i < values.size(); ++i) names[i] = emitter_->NameOf(values[i]);
    for (size_t i = 0; i < targets.size(); ++i) variables_[targets[i]] = values.at(i);
    return names;
  }

 private:
  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string TakeUpTo(char end) {
    const std::string text(rest_.substr(0, rest_.find(end)));
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  std::string Word() {
    Take("");
    const auto is_part = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-'; };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_part));
    if (word.empty()) FailInternal("expected a word: {}", rest_);
    rest_.remove_prefix(word.size());
    return word;
  }

  // After the opening bracket.
  Ints Integers() {
    Ints numbers;
    for (const std::string_view word :
         Names(absl::StrSplit(TakeUpTo(']'), ',', absl::SkipWhitespace())))
      numbers.push_back(std::stoll(std::string(word)));
    return numbers;
  }

  std::vector<Operand> Expression(size_t results) {
    if (Take("_")) return {Operand()};
    if (Take("^"))
      return {{.constant = Repeating({x_->type.dtype, {}}, {Nearly(std::stod(Word()), 4)})}};
    if (Take("~")) return {{.constant = NearlyEverywhere(std::stod(Word()))}};
    if (Take("[")) {
      const Ints values = Integers();
      return {{.constant = Tensor::Of({std::ssize(values)}, values)}};
    }
    const std::string word = Word();
    if (word.size() > 1 && absl::ascii_isupper(word[0])) return Call(word, results);
    if (word == "like") {
      Require(std::ranges::count(x_->extents, "?") == 0, "no input can be declared like x");
      return {{emitter_->AddInput(*x_)}};
    }
    if (word == "in") return {{NewInput()}};
    if (const auto found = variables_.find(word); found != variables_.end()) return {found->second};
    return {{.constant = Constant(word)}};
  }

  double Nearly(double value, int64_t one_in) {
    if (!dice_->OneIn(one_in)) return value;
    return value == 0 ? dice_->PickOf({1e-3, -1e-6, 1e-9, 0.25})
                      : value * dice_->PickOf({1.0005, 0.998, 1.02, 1.5});
  }

  Tensor NearlyEverywhere(double value) {
    const Shape& shape = x_->type.shape;
    const auto picked = dice_->PickOf<Shape>(
        {{}, {}, {}, {}, {1}, Shape(shape.size(), 1), Shape(shape.size() + 1, 1), {shape.back()}});
    std::vector<double> values(ElementCount(picked), value);
    values.back() = Nearly(value, values.size() > 1 ? 2 : 4);
    return Repeating({x_->type.dtype, picked}, values);
  }

  std::string NewInput() {
    Port port = {.type = {x_->type.dtype, {}}};
    if (!Take("[")) {
      port.type.dtype = TypeNamed(Word()).value();
      Take("[");
    }
    port.type.shape = Integers();
    for (const int64_t extent : port.type.shape) port.extents.push_back(std::to_string(extent));
    return emitter_->AddInput(port);
  }

  Tensor Constant(const std::string& word) {
    const bool is_like_x = word == "T" || word == "w" || word == "pos";
    const std::optional<DType> dtype = is_like_x ? x_->type.dtype : TypeNamed(word);
    if (!dtype) {
      const bool is_real = word.find_first_of(".f") != std::string::npos;
      return Repeating({is_real ? x_->type.dtype : DType::kI64, {}}, {std::stod(word)});
    }
    const std::optional<Shape> shape = Take("[") ? std::optional(Integers()) : std::nullopt;
    if (Take("(")) {
      std::vector<double> values;
      for (const std::string& value : Names(absl::StrSplit(TakeUpTo(')'), ',')))
        values.push_back(std::stod(value));
      return Repeating({*dtype, shape.value_or(Shape{std::ssize(values)})}, values);
    }
    const std::map<DType, ValueRange> ranges = {
        {DType::kI8, {-60, 60}}, {DType::kU8, {0, 127}}, {DType::kBool, {0, 1}}};
    const double most = IsFloat(*dtype) ? 1.5 : 3;
    ValueRange range = {word == "pos" ? most / 3 : -most, most};
    if (ranges.contains(*dtype)) range = ranges.at(*dtype);
    return RandomTensor({WideType(*dtype), shape.value()}, range, dice_->Word())
        .ConvertedTo(*dtype);
  }

  std::vector<Operand> Call(const std::string& type, size_t results) {
    std::string attributes;
    if (Take("<")) {
      // An equation has arrows, and braces are taken.
      do attributes += TakeUpTo('>') + ">";
      while (attributes.ends_with("->"));
      attributes.pop_back();
      attributes = absl::StrReplaceAll(attributes, {{"(", "{"}, {")", "}"}});
    }
    if (!Take("(")) FailInternal("expected the operands of {}: {}", type, rest_);
    const std::map<std::string, size_t> before_body = {{"If", 1}, {"Loop", 3}, {"Scan", 2}};
    std::vector<Operand> operands;
    while (!Take(")")) {
      if (before_body.contains(type) && operands.size() == before_body.at(type)) {
        attributes += (attributes.empty() ? "" : ", ") + Bodies(type, results);
      } else {
        operands.push_back(Expression(1)[0]);
        Take(",");
      }
    }
    std::vector<Operand> values;
    for (const std::string& name : emitter_->AddNode(type, attributes, operands, results))
      values.push_back({name});
    return values;
  }

  std::string Bodies(const std::string& type, size_t results) {
    const auto branch = [&] {
      emitter_->BeginBody();
      const std::string body = emitter_->EndBody("", Expression(1));
      Take(",");
      return body;
    };
    if (type == "If") {
      const std::string then_branch = branch();
      return fmt::format("then_branch={}, else_branch={}", then_branch, branch());
    }
    const auto input = [&](const char* name) {
      return (variables_[name] = {draft_->NewName(name)}).name;
    };
    const std::string carried = input("v");
    const std::string step = input(type == "Scan" ? "item" : "i");
    emitter_->BeginBody();
    std::vector<Operand> outputs(results, Expression(1)[0]);
    if (type == "Scan")
      return "num_scan_inputs=1, body=" + emitter_->EndBody(carried + ", " + step, outputs);
    const std::string goes_on = input("go");
    outputs.insert(outputs.begin(), Take(",") ? Expression(1)[0] : Operand{goes_on});
    return "body=" +
           emitter_->EndBody(fmt::format("int64 {}, bool {}, {}", step, goes_on, carried), outputs);
  }

  const Port* x_;
  Draft* draft_;
  Dice* dice_;
  Emitter* emitter_;
  std::map<std::string, Operand> variables_;
  std::string_view rest_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Names EmitPattern(std::string_view text, const Port& x, Draft& draft, Dice& dice,
                  bool is_function) {
  Emitter emitter(draft, dice, is_function);
  Reader reader(x, draft, dice, emitter);
  Names results;
  for (const std::string_view statement : absl::StrSplit(text, ';'))
    results = reader.Statement(statement);
  emitter.Finish(results);
  return results;
}

}  // namespace netparity::onnx_generator
