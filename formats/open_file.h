#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <filesystem>
#include <span>

namespace netparity {

// A file whose parts can be read long after it was opened, even if it has been removed or another
// has been renamed over it. Errors name the file.
class OpenFile {
 public:
  explicit OpenFile(std::filesystem::path path);
  ~OpenFile();
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  int descriptor() const { return descriptor_; }
  size_t size() const { return status_.st_size; }

  // Throws if the file has been written to since it was opened.
  void Read(size_t offset, std::span<char> to) const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  struct stat status_{};
};

}  // namespace netparity
