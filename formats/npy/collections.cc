#include "formats/npy/collections.h"

#include <zip.h>

#include <array>
#include <memory>

#include "formats/file.h"
#include "formats/npy/npy.h"
#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

// macOS keeps a file's attributes in another beside it, whose name has "._" in front.
bool IsAppleDouble(const fs::path& path) {
  return path.filename().string().starts_with("._") &&
         ReadFile(path, 4) == std::string_view("\0\x05\x16\x07", 4);
}

std::string ReadMember(zip_t* archive, zip_uint64_t index) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (member == nullptr) Fail("{}", zip_strerror(archive));
  std::string bytes;
  size_t promised = 0;
  std::array<char, 65536> block{};
  // Reading to the end, whatever size the archive claims, has libzip verify the checksum.
  while (const zip_int64_t count = zip_fread(member.get(), block.data(), block.size())) {
    if (count < 0) Fail("{}", zip_file_strerror(member.get()));
    if (bytes.empty()) {
      promised = NpyFileSize({block.data(), static_cast<size_t>(count)});
      RequireRoom(2 * static_cast<double>(promised), "it");
    }
    bytes.append(block.data(), count);
    Require(bytes.size() <= promised, "it inflates past the {} bytes that its header promises",
            promised);
  }
  return bytes;
}

}  // namespace

std::pair<std::string, Tensor> ReadNpyFile(const fs::path& path) {
  const std::string bytes = ReadFile(path);
  return {PercentDecoded(path.stem().string()),
          WithContext(path.string(), [&] { return ParseNpy(bytes); })};
}

NamedTensors ReadNpyFolder(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  Require(!error, "{}: {}", folder.string(), error.message());
  NamedTensors tensors;
  for (const fs::path& path : entries) {
    if (Extension(path) != ".npy" || IsAppleDouble(path)) continue;
    const auto [name, tensor] = ReadNpyFile(path);
    Require(tensors.emplace(name, tensor).second, "{}: two files hold {}", folder.string(), name);
  }
  return tensors;
}

void WriteNpyFolder(const fs::path& folder, const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) {
    WriteFile(folder / NpyFileName(name), SerializeNpy(tensor));
  }
}

NamedTensors ReadNpz(const fs::path& path) {
  int code = 0;
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (archive == nullptr) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    Fail("{}: {}", path.string(), cause);
  }
  NamedTensors tensors;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    const char* member = zip_get_name(archive.get(), i, 0);
    if (member == nullptr) Fail("{}: {}", path.string(), zip_strerror(archive.get()));
    std::string_view name = member;
    if (name.starts_with("__MACOSX/")) continue;
    WithContext(fmt::format("{}: {}", path.string(), name), [&] {
      Require(!name.ends_with(".pkl"),
              "this is a PyTorch checkpoint; save the inputs with numpy.savez");
      Require(name.ends_with(".npy"), "this member is not a NumPy array");
      name.remove_suffix(4);
      Require(tensors.emplace(name, ParseNpy(ReadMember(archive.get(), i))).second,
              "an earlier member has this name");
    });
  }
  return tensors;
}

}  // namespace netparity
