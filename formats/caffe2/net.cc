#include "formats/caffe2/net.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "formats/caffe2/wire.pb.h"
#include "formats/field_count.h"
#include "formats/file.h"
#include "formats/lookalikes.h"
#include "graph/error.h"
#include "graph/support/edit_distance.h"
#include "graph/support/limits.h"

namespace netparity::caffe2 {
namespace {

namespace pb = google::protobuf;

// Other versions of Caffe2 have other fields, but passing over a misspelt one would misread the
// net.
bool IsMisspelling(const std::string& type, const std::string& field) {
  const pb::Descriptor* message = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(type);
  for (int i = 0; message != nullptr && i < message->field_count(); ++i) {
    if (EditDistance(field, message->field(i)->name()) <= 2) return true;
  }
  // An argument has nothing but its value, which may be under a word such as `value` or `float`.
  return message == wire::Argument::descriptor();
}

class FirstError final : public pb::io::ErrorCollector {
 public:
  void RecordError(int line, pb::io::ColumnNumber /*column*/, absl::string_view message) override {
    if (text_.empty()) text_ = fmt::format("line {}: {}", line + 1, message);
  }

  // Unknown fields come as warnings: Message type "T" has no field named "f".
  void RecordWarning(int line, pb::io::ColumnNumber column, absl::string_view message) override {
    const std::vector<std::string> parts = absl::StrSplit(message, '"');
    if (parts.size() != 5 || IsMisspelling(parts[1], parts[3])) RecordError(line, column, message);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// A protobuf ends within 2 GB.
pb::io::ArrayInputStream StreamOf(std::string_view bytes) {
  return {bytes.data(), static_cast<int>(std::min<size_t>(bytes.size(), INT32_MAX))};
}

// Parsing a net past the limit would take many seconds.
void RequireFewOperators(std::string_view text) {
  const auto opens = [](char c) { return c == '{' || c == '<'; };
  if (std::cmp_less_equal(std::ranges::count_if(text, opens), kMostOperators)) return;
  pb::io::ArrayInputStream stream = StreamOf(text);
  FirstError left_to_the_parser;
  pb::io::Tokenizer tokens(&stream, &left_to_the_parser);
  tokens.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  size_t count = 0;
  int64_t depth = 0;
  for (bool in_op = false; tokens.Next();) {
    const std::string& token = tokens.current().text;
    if (depth == 0 && tokens.current().type == pb::io::Tokenizer::TYPE_IDENTIFIER)
      in_op = token == "op";
    if (opens(token[0]) && depth++ == 0 && in_op) RequireOperatorCount(++count);
    if (token[0] == '}' || token[0] == '>') --depth;
  }
}

// Almost any bytes parse as a message of unknown fields.
bool ParseBinary(std::string_view bytes, wire::NetDef& net) {
  pb::io::ArrayInputStream stream = StreamOf(bytes);
  pb::io::CodedInputStream message(&stream);
  RequireOperatorCount(
      CountFields(message, std::array<int, 1>{wire::NetDef::kOpFieldNumber}, kMostOperators));
  return net.ParseFromString(bytes) && (net.unknown_fields().empty() || !net.op().empty()) &&
         std::ranges::all_of(net.op(), &wire::OperatorDef::has_type);
}

void ParseInto(std::string_view bytes, wire::NetDef& net) {
  if (!bytes.empty()) RefuseLookalikes(bytes);
  if (!LooksLikeText(bytes)) {
    Require(ParseBinary(bytes, net), "this is not a Caffe2 net, or it is damaged");
    return;
  }
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(100);
  // Where lines end in a bare carriage return, a comment would swallow the rest of the net.
  const std::string text =
      absl::StrReplaceAll(WithoutByteOrderMark(bytes), {{"\r\n", "\n"}, {"\r", "\n"}});
  RequireFewOperators(text);
  if (parser.ParseFromString(text, &net) && error.text().empty()) return;
  // A binary net with nothing but a name can look like text.
  Require(ParseBinary(bytes, net), "this is not a valid Caffe2 net in text: {}", error.text());
}

}  // namespace

Net Net::Read(const std::filesystem::path& path) { return Parse(ReadFile(path), path.string()); }

Net Net::Parse(std::string_view bytes, std::string origin) {
  wire::NetDef proto;
  WithContext(origin, [&] { ParseInto(bytes, proto); });
  return Of(std::move(proto), std::move(origin));
}

Net Net::Of(wire::NetDef proto, std::string origin) {
  Net net;
  net.proto_ = std::make_shared<wire::NetDef>(std::move(proto));
  net.origin_ = std::move(origin);
  return net;
}

std::string Net::Binary() const {
  if (proto_->ByteSizeLong() > INT32_MAX)
    FailUnsupported("{}: a Caffe2 net cannot hold over 2 GB", origin_);
  return proto_->SerializeAsString();
}

std::string Net::Text() const {
  pb::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);
  std::string text;
  if (!printer.PrintToString(*proto_, &text)) FailInternal("{}: cannot print it", origin_);
  return text;
}

void NetPair::Write(const std::filesystem::path& folder) const {
  WriteFile(folder / "predict_net.pb", predict.Binary());
  WriteFile(folder / "predict_net.pbtxt", predict.Text());
  if (init) WriteFile(folder / "init_net.pb", init->Binary());
}

}  // namespace netparity::caffe2
