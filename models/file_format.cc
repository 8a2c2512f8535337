#include "models/file_format.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>

#include "formats/caffe2/net.h"
#include "formats/file.h"
#include "formats/lookalikes.h"
#include "formats/onnx/text_forms.h"
#include "graph/error.h"
#include "graph/text/text.h"

namespace netparity {
namespace {

bool IsGraphText(std::string_view rest) {
  while (true) {  // Passes over blank lines and comments.
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with("//")) return rest.starts_with(kGraphTextMagic);
    rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
  }
}

constexpr size_t kHeadBytes = 65536;

// Whether it is meant as one, even if it is damaged.
bool StartsAsCaffe2Net(std::string_view head) {
  // A binary net starts with its name or its first operator.
  if (!LooksLikeText(head)) return head.starts_with('\x0A') || head.starts_with('\x12');
  for (size_t at = head.find("op"); at != std::string_view::npos; at = head.find("op", at + 1)) {
    const size_t next = head.find_first_not_of(" \t\r\n:[", at + 2);
    const bool starts_word = at == 0 || (!absl::ascii_isalnum(head[at - 1]) && head[at - 1] != '_');
    if (starts_word && next < head.size() && (head[next] == '{' || head[next] == '<')) return true;
  }
  return false;
}

}  // namespace

bool IsCaffe2Net(const std::filesystem::path& path) {
  if (StartsAsCaffe2Net(ReadFile(path, kHeadBytes)) ||
      absl::StrContainsIgnoreCase(path.filename().string(), "predict_net"))
    return true;
  try {
    // Many texts parse as a net of unknown fields, which leaves nothing.
    return absl::StrContains(caffe2::Net::Read(path).Text(), "put: ");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadInput) throw;
    return false;
  }
}

void RequireRereadable(const std::filesystem::path& path) {
  std::error_code error;
  Require(!std::filesystem::is_fifo(path, error) && !std::filesystem::is_socket(path, error),
          "{}: this is a pipe, which can be read only once; save it as a file first",
          path.string());
}

Format DetectFormat(const std::filesystem::path& path) {
  RequireRereadable(path);
  const std::string bytes = ReadFile(path, kHeadBytes);
  const std::string_view head = WithoutByteOrderMark(bytes);
  WithContext(path.string(), [&] { RefuseLookalikes(bytes); });
  if (IsGraphText(head)) return Format::kGraphText;
  if (onnx::IsTextModel(path)) return Format::kOnnx;
  // Field 1 is a number in an ONNX model, and a string in a Caffe2 net.
  if (head.starts_with('\x08') || (Extension(path) == ".onnx" && !LooksLikeText(head)))
    return Format::kOnnx;
  Require(Extension(path) != ".onnx" && IsCaffe2Net(path),
          "{}: this is not an ONNX model, a Caffe2 net or graph text, which "
          "are the formats that netparity reads; export or save the model as binary ONNX",
          path.string());
  return Format::kCaffe2;
}

bool MayHoldModelOrData(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path, kHeadBytes);
  if (bytes.empty()) return false;
  constexpr auto kExtensions = std::to_array<std::string_view>(
      {".onnx", ".onnxtxt", ".textproto", ".pb", ".pbtxt", ".prototxt", ".data", ".npy", ".npz"});
  // ONNX as text and as JSON, and OpenVINO's XML.
  constexpr auto kMarks = std::to_array<std::string_view>({"ir_version", "\"irVersion\"", "<net "});
  return !LooksLikeText(bytes) || IsGraphText(WithoutByteOrderMark(bytes)) ||
         StartsAsCaffe2Net(bytes) || std::ranges::count(kExtensions, Extension(path)) > 0 ||
         std::ranges::any_of(kMarks, [&](auto mark) { return absl::StrContains(bytes, mark); });
}

}  // namespace netparity
