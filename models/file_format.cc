#include "models/file_format.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/lookalikes.h"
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

}  // namespace

Format DetectFormat(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path, 4096);
  const std::string_view head = WithoutByteOrderMark(bytes);
  WithContext(path.string(), [&] { RefuseLookalikes(bytes); });
  if (IsGraphText(head)) return Format::kGraphText;
  // Field 1 is a number in an ONNX model, and a string in a Caffe2 net.
  return head.starts_with('\x08') || Extension(path) == ".onnx" ? Format::kOnnx : Format::kCaffe2;
}

}  // namespace netparity
