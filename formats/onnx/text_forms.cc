#include "formats/onnx/text_forms.h"

#include <absl/strings/match.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include <algorithm>

#include "formats/file.h"
#include "formats/lookalikes.h"
#include "graph/error.h"

namespace netparity::onnx {
namespace {

namespace protobuf = google::protobuf;

// As protobuf's binary parser has it.
constexpr int kMostDepth = 100;

// Without the blanks and comments at its start.
std::string_view Content(std::string_view text) {
  text = WithoutByteOrderMark(text);
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with('#')) return text;
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
  }
}

// ONNX's parser recurses as deep as the brackets go, and ends a comment only at a line feed.
std::string PreparedForSyntax(std::string_view given) {
  std::string text(given);
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '#') {
      at = std::min(text.find_first_of("\r\n", at), text.size());
      if (at < text.size()) text[at] = '\n';
    } else if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (c == '(' || c == '{' || c == '[') {
      Require(++depth < kMostDepth, "its brackets lie more than {} deep", kMostDepth);
    } else if (c == ')' || c == '}' || c == ']') {
      depth = std::max(depth - 1, 0);
    }
  }
  return text;
}

void ParseSyntax(std::string_view given, ::onnx::ModelProto& model) {
  const std::string text = PreparedForSyntax(given);
  std::string fault;
  try {
    ::onnx::OnnxParser parser(text.c_str());
    const ::onnx::Common::Status status = parser.Parse(model);
    if (status.IsOK()) return;
    fault = status.ErrorMessage();
  } catch (const std::exception& error) {
    fault = fmt::format("a number cannot be read ({})", error.what());
  }
  constexpr size_t kMostBytes = 400;
  std::ranges::replace(fault, '\n', ' ');
  Fail("this ONNX text is damaged or cut short: {}", fault.substr(0, kMostBytes));
}

void ParseTextFormat(std::string_view text, ::onnx::ModelProto& model) {
  struct FirstError : protobuf::io::ErrorCollector {
    void RecordError(int line, protobuf::io::ColumnNumber /*column*/,
                     absl::string_view message) override {
      if (text.empty()) text = fmt::format("line {}: {}", line + 1, message);
    }
    std::string text;
  } error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMostDepth);
  if (!parser.ParseFromString(text, &model))
    Fail("this ONNX text is damaged or cut short: {}", error.text);
}

}  // namespace

bool IsTextModel(const std::filesystem::path& path) {
  const std::string head = ReadFile(path, 4096);
  const std::string_view text = Content(head);
  if (!LooksLikeText(head)) return false;
  if (text.starts_with('<'))
    return absl::StrContains(text, "ir_version") || absl::StrContains(text, "opset_import");
  if (text.starts_with('{'))
    return absl::StrContains(text, "\"irVersion\"") || absl::StrContains(text, "\"ir_version\"");
  return text.starts_with("ir_version");
}

void ParseText(std::string_view text, ::onnx::ModelProto& model) {
  const std::string_view content = Content(text);
  // The comments stay, so that lines are counted from the file's start.
  text = WithoutByteOrderMark(text);
  if (content.starts_with('<')) {
    ParseSyntax(text, model);
  } else if (content.starts_with('{')) {
    const absl::Status status = protobuf::json::JsonStringToMessage(content, &model);
    Require(status.ok(), "this ONNX JSON is damaged or cut short: {}", status.message());
  } else {
    ParseTextFormat(text, model);
  }
  Require(model.has_graph(), "this ONNX text has no graph; it may be cut short");
}

void SaveTextAsBinary(const std::filesystem::path& text, const std::filesystem::path& binary) {
  ::onnx::ModelProto model;
  ParseText(ReadFile(text), model);
  WriteFile(binary, model.SerializeAsString());
}

}  // namespace netparity::onnx
