#include "models/file_format.h"

#include <algorithm>
#include <array>

#include "formats/file.h"
#include "graph/error.h"
#include "graph/text/text.h"

namespace netparity {
namespace {

bool IsGraphText(std::string_view rest) {
  while (true) {  // Passes over blank lines and comments.
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with("//")) return rest.starts_with(kGraphTextMagic);
    rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
  }
}

void RefuseLookalikes(const std::filesystem::path& path, std::string_view head) {
  constexpr std::string_view kCheckpoint =
      "a PyTorch checkpoint or another archive; export the model with torch.onnx.export";
  constexpr auto kLookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
      {"<", "a web page; download the file itself"},
      {"PK\x03\x04", kCheckpoint},
      {"\x80\x02", kCheckpoint},
      {"\x93NUMPY", "a NumPy array; give it with --inputs"},
  });
  Require(!head.empty(), "{}: the file is empty", path.string());
  for (const auto& [start, description] : kLookalikes) {
    Require(!head.starts_with(start), "{}: this is not a model but {}", path.string(), description);
  }
}

}  // namespace

Format DetectFormat(const std::filesystem::path& path) {
  const std::string bytes = ReadFile(path, 4096);
  const std::string_view head = WithoutByteOrderMark(bytes);
  RefuseLookalikes(path, head);
  if (IsGraphText(head)) return Format::kGraphText;
  // Field 1 is a number in an ONNX model, and a string in a Caffe2 net.
  return head.starts_with('\x08') || Extension(path) == ".onnx" ? Format::kOnnx : Format::kCaffe2;
}

}  // namespace netparity
