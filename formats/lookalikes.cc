#include "formats/lookalikes.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "formats/file.h"
#include "graph/error.h"

namespace netparity {

void RefuseLookalikes(std::string_view head) {
  constexpr std::string_view kCheckpoint =
      "a PyTorch checkpoint or another pickle; export the model with torch.onnx.export";
  constexpr std::string_view kWide = "text in UTF-16; save it as UTF-8";
  constexpr auto kLookalikes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
      {"PK\x03\x04",
       "a PyTorch checkpoint or another archive; export the model with torch.onnx.export"},
      {"\x80\x02", kCheckpoint},
      {"\x80\x03", kCheckpoint},
      {"\x80\x04", kCheckpoint},
      {"\x80\x05", kCheckpoint},
      {"\x93NUMPY", "a NumPy array; give it with --inputs"},
      {"\x1F\x8B\x08", "compressed with gzip; unpack it first"},
      {"\xFF\xFE", kWide},
      {"\xFE\xFF", kWide},
  });
  Require(!head.empty(), "the file is empty");
  head = WithoutByteOrderMark(head);
  for (const auto& [start, description] : kLookalikes)
    Require(!head.starts_with(start), "this is {}", description);
  // The length of its header, and then JSON.
  const bool is_safetensors =
      head.size() > 10 && head.substr(4, 6) == std::string_view("\0\0\0\0{\"", 6);
  Require(!is_safetensors,
          "this is a safetensors file, which holds only weights; export the model to ONNX");
  const std::string_view text =
      head.substr(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  Require(!absl::StartsWithIgnoreCase(text, "<!doctype html") &&
              !absl::StartsWithIgnoreCase(text, "<html"),
          "this is a web page; download the file itself");
}

bool LooksLikeText(std::string_view bytes) {
  return std::ranges::none_of(bytes.substr(0, 4096),
                              [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
}

}  // namespace netparity
