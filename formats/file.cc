#include "formats/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#include "graph/error.h"
#include "graph/limits.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

std::string LastError() { return std::generic_category().message(errno); }

bool WriteAll(const fs::path& path, std::string_view content) {
  const File file(std::fopen(path.c_str(), "wb"));
  return file != nullptr &&
         std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
         std::fflush(file.get()) == 0 &&
         // Some file systems tell of a full disk only now. A pipe or a terminal has nothing to wait
         // for.
         (fsync(fileno(file.get())) == 0 || errno == EINVAL);
}

}  // namespace

std::string ReadFile(const fs::path& path, size_t limit, size_t offset) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (file == nullptr ||
      (offset > 0 && fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0))
    Fail("{}: {}", path.string(), LastError());
  std::string content;
  std::error_code not_regular;
  const size_t size = fs::file_size(path, not_regular);
  const auto require_room = [&](size_t bytes) {
    RequireRoom(static_cast<double>(bytes), path.string());
  };
  if (!not_regular) {
    require_room(std::min(size, limit));
    content.reserve(std::min(size, limit));
  }
  std::array<char, 65536> block{};
  while (content.size() < limit && std::feof(file.get()) == 0) {
    if (not_regular) require_room(2 * content.size());  // A pipe may never end.
    const size_t wanted = std::min(block.size(), limit - content.size());
    content.append(block.data(), std::fread(block.data(), 1, wanted, file.get()));
    if (std::ferror(file.get()) != 0) Fail("{}: {}", path.string(), LastError());
  }
  return content;
}

void WriteFile(const fs::path& path, std::string_view content) {
  std::error_code error;
  // Renaming would replace a pipe or a device such as /dev/stdout.
  if (fs::is_other(path, error)) {
    if (!WriteAll(path, content)) Fail("cannot write {}: {}", path.string(), LastError());
    return;
  }
  // Likewise a symbolic link.
  const fs::path target = fs::exists(path, error) ? fs::canonical(path) : path;
  if (target.has_parent_path() && !fs::is_directory(target.parent_path(), error)) {
    fs::create_directories(target.parent_path(), error);
    Require(!error, "cannot make the folder {}: {}", target.parent_path().string(),
            error.message());
  }
  static std::atomic<int> writes = 0;
  const fs::path temporary =
      target.parent_path() / fmt::format(".netparity-{}-{}.tmp", getpid(), ++writes);
  if (WriteAll(temporary, content) && std::rename(temporary.c_str(), target.c_str()) == 0) return;
  const std::string cause = LastError();
  fs::remove(temporary, error);
  Fail("cannot write {}: {}", path.string(), cause);
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::string Extension(const fs::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char c) { return std::tolower(c); });
  return extension;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::error_code error;
  fs::create_directories(parent, error);
  std::string name = fs::absolute(parent) / ".netparity-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) Fail("cannot write in {}: {}", parent.string(), LastError());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

FolderLock::FolderLock(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) Fail("cannot open {}: {}", folder.string(), LastError());
  // Some network file systems have no locks. One writer's additions may then be lost, but no more.
  flock(descriptor_, LOCK_EX);
}

FolderLock::~FolderLock() { close(descriptor_); }

void WriteFolder(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const TemporaryFolder staging(folder);
  fill(staging.path());
  const TemporaryFolder replaced(folder);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(staging.path()), {})) {
    const fs::path target = folder / entry.filename();
    std::error_code error;
    // Renaming replaces a file at once, but no folder that holds anything.
    if (fs::is_directory(entry) && fs::is_directory(target))
      fs::rename(target, replaced.path() / entry.filename(), error);
    if (!error) fs::rename(entry, target, error);
    Require(!error, "cannot write {}: {}", target.string(), error.message());
  }
}

}  // namespace netparity
