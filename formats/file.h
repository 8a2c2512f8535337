// Whole files. Errors name the file.
#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <string_view>

#include "formats/cleanup.h"

namespace netparity {

// At most `limit` bytes from `offset` on.
std::string ReadFile(const std::filesystem::path& path,
                     size_t limit = std::numeric_limits<size_t>::max(), size_t offset = 0);

// Whether it is a pipe, a device or our own output, which is written to and never replaced.
bool IsStream(const std::filesystem::path& path);

// Writes to a temporary file and renames it, so a failure leaves the old file as it was. Keeps the
// old file's mode, and makes the folders on the way.
void WriteFile(const std::filesystem::path& path, std::string_view content);

// Some editors start a text with one.
std::string_view WithoutByteOrderMark(std::string_view text);

// With its dot, in lower case.
std::string Extension(const std::filesystem::path& path);

// The system's folder for temporary files, or a test's own.
std::filesystem::path ScratchRoot();

// A new, empty folder, removed with all that it holds unless it was moved away.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = ScratchRoot());

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Cleanup cleanup_;
};

// While it lives, no other process holds one for the same folder, which is made if need be. A file
// that is replaced by renaming cannot be locked itself.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

// Has `fill` write a folder's files elsewhere, and only then moves each entry into the folder, in
// place of any of the same name. Other entries stay.
void WriteFolder(const std::filesystem::path& folder,
                 const std::function<void(const std::filesystem::path&)>& fill);

}  // namespace netparity
