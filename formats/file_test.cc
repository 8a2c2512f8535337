#include "formats/file.h"

#include <sys/resource.h>

#include <csignal>

#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;

TEST(FileTest, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const fs::path path = ScratchFolder() / "new" / "report";
  WriteFile(path, "old");
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight = {.rlim_cur = 1 << 20, .rlim_max = before.rlim_max};
  ASSERT_NE(std::signal(SIGXFSZ, SIG_IGN), SIG_ERR);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THAT([&] { WriteFile(path, std::string(2 << 20, 'x')); },
              FailsWith("report: File too large"));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(path.parent_path()), {}), 1);
}

TEST(FileTest, WritesThroughASymbolicLink) {
  const fs::path folder = ScratchFolder();
  WriteFile(folder / "real", "old");
  fs::create_symlink("real", folder / "link");
  WriteFile(folder / "link", "new");
  EXPECT_EQ(ReadFile(folder / "real"), "new");
}

TEST(FileTest, ErrorsNameTheFile) {
  EXPECT_THAT([] { ReadFile("absent.pb"); }, FailsWith("absent.pb: No such file"));
  EXPECT_THAT([] { ReadFile(ScratchFolder()); }, FailsWith("Is a directory"));
}

}  // namespace
}  // namespace netparity::test
