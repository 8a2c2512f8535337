#include "formats/open_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "graph/error.h"

namespace netparity {

OpenFile::OpenFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0)
    Fail("{} cannot be opened: {}", path_.string(), std::generic_category().message(errno));
  fstat(descriptor_, &status_);
}

OpenFile::~OpenFile() { close(descriptor_); }

void OpenFile::Read(size_t offset, std::span<char> to) const {
  while (!to.empty()) {
    const ssize_t count = pread(descriptor_, to.data(), to.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0)
      Fail("{} cannot be read: {}", path_.string(), std::generic_category().message(errno));
    if (count == 0) break;
    offset += count;
    to = to.subspan(count);
  }
  struct stat now{};
  fstat(descriptor_, &now);
  Require(to.empty() && now.st_size == status_.st_size &&
              now.st_mtim.tv_sec == status_.st_mtim.tv_sec &&
              now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec,
          "{} has been written to since it was loaded; load it again, and replace a model that is "
          "in use by renaming the new file over it",
          path_.string());
}

}  // namespace netparity
