#include "formats/file_names.h"

#include <absl/crc/crc32c.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>

namespace netparity {
namespace {

std::string Encoded(std::string_view tensor_name) {
  std::string name;
  for (const unsigned char c : tensor_name) {
    if (c == '/' || c == '%' || c < ' ') {
      name += fmt::format("%{:02X}", c);
    } else {
      name += static_cast<char>(c);
    }
  }
  return name + ".npy";
}

}  // namespace

std::string ShortName(std::string_view tensor_name) {
  if (Encoded(tensor_name).size() <= NAME_MAX) return std::string(tensor_name);
  constexpr size_t kKeptBytes = 64;
  std::string start(tensor_name.substr(0, kKeptBytes));
  std::ranges::replace_if(start, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return fmt::format("{}-{:08x}", start, static_cast<uint32_t>(absl::ComputeCrc32c(tensor_name)));
}

NamedTensors WithShortNames(const NamedTensors& tensors) {
  NamedTensors renamed;
  for (const auto& [name, tensor] : tensors) renamed.emplace(ShortName(name), tensor);
  return renamed;
}

std::string NpyFileName(std::string_view tensor_name) { return Encoded(ShortName(tensor_name)); }

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    unsigned char code = 0;
    if (text[i] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end()) {
      decoded += static_cast<char>(code);
      i += 2;
    } else {
      decoded += text[i];
    }
  }
  return decoded;
}

}  // namespace netparity
