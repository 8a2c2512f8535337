#include "formats/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <tuple>
#include <vector>

#include "graph/error.h"
#include "graph/support/limits.h"

namespace netparity {
namespace {

namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, Close>;

std::string LastError() { return std::generic_category().message(errno); }

bool WriteAll(std::FILE* file, std::string_view content) {
  return file != nullptr &&
         std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
         std::fflush(file) == 0 &&
         // Some file systems tell of a full disk only now. A pipe or a terminal has nothing to wait
         // for.
         (fsync(fileno(file)) == 0 || errno == EINVAL);
}

// The one of our own two that the path leads to, as /dev/stdout does.
std::FILE* OwnStream(const fs::path& path) {
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat own{};
    if (fstat(fileno(stream), &own) == 0 && own.st_dev == named.st_dev &&
        own.st_ino == named.st_ino)
      return stream;
  }
  return nullptr;
}

// So that a replacement is no more open than what it replaces. Only root may give a file away, and
// some file systems have no modes.
void CopyAccess(const fs::path& from, const fs::path& to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return;
  if (chown(to.c_str(), old.st_uid, old.st_gid) != 0)
    std::ignore = chown(to.c_str(), -1, old.st_gid);
  chmod(to.c_str(), old.st_mode & ALLPERMS);
}

void RemoveAll(const fs::path& path) {
  // When the process is stopped, another thread or a dying command may still add to a folder.
  constexpr int kTries = 5;
  std::error_code error;
  for (int i = 0; i < kTries && (i == 0 || error); ++i) fs::remove_all(path, error);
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

bool IsStream(const fs::path& path) {
  std::error_code error;
  return fs::is_other(path, error) || OwnStream(path) != nullptr;
}

void WriteFile(const fs::path& path, std::string_view content) {
  const auto require = [&](bool holds) {
    if (!holds) Fail("cannot write {}: {}", path.string(), LastError());
  };
  if (IsStream(path)) {
    std::FILE* own = OwnStream(path);
    require(WriteAll(own != nullptr ? own : File(std::fopen(path.c_str(), "wb")).get(), content));
    return;
  }
  // Renaming would replace a symbolic link.
  std::error_code error;
  const fs::path target = fs::exists(path, error) ? fs::canonical(path) : path;
  static std::atomic<int> writes = 0;
  const fs::path temporary =
      target.parent_path() / fmt::format(".netparity-{}-{}.tmp", getpid(), ++writes);
  File file;
  const auto create = [&] {
    if (target.has_parent_path() && !fs::is_directory(target.parent_path(), error)) {
      fs::create_directories(target.parent_path(), error);
      Require(!error, "cannot make the folder {}: {}", target.parent_path().string(),
              error.message());
    }
    file.reset(std::fopen(temporary.c_str(), "wb"));
    require(file != nullptr);
  };
  const Cleanup cleanup(create, [&] { unlink(temporary.c_str()); });
  CopyAccess(target, temporary);
  require(WriteAll(file.get(), content) && std::rename(temporary.c_str(), target.c_str()) == 0);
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

fs::path ScratchRoot() {
  // Bazel lets a test write only there.
  const char* of_test = std::getenv("TEST_TMPDIR");
  return of_test != nullptr && *of_test != 0 ? of_test : fs::temp_directory_path();
}

TemporaryFolder::TemporaryFolder(const fs::path& parent)
    : cleanup_(
          [&] {
            std::error_code error;
            fs::create_directories(parent, error);
            std::string name = fs::absolute(parent) / ".netparity-XXXXXX";
            if (mkdtemp(name.data()) == nullptr)
              Fail("cannot write in {}: {}", parent.string(), LastError());
            path_ = name;
          },
          [this] { RemoveAll(path_); }) {}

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
  for (const fs::path& entry : fs::recursive_directory_iterator(staging.path()))
    CopyAccess(folder / entry.lexically_relative(staging.path()), entry);
  const TemporaryFolder replaced(folder);
  Uninterrupted([&] {
    for (const fs::path& entry :
         std::vector<fs::path>(fs::directory_iterator(staging.path()), {})) {
      const fs::path target = folder / entry.filename();
      std::error_code error;
      // Renaming replaces a file at once, but no folder that holds anything.
      if (fs::is_directory(entry) && fs::is_directory(target))
        fs::rename(target, replaced.path() / entry.filename(), error);
      if (!error) fs::rename(entry, target, error);
      Require(!error, "cannot write {}: {}", target.string(), error.message());
    }
  });
}

}  // namespace netparity
