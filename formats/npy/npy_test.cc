#include "formats/npy/npy.h"

#include <zip.h>

#include "formats/file.h"
#include "formats/npy/collections.h"
#include "graph/testing/matchers.h"

namespace netparity::test {
namespace {

namespace fs = std::filesystem;

const fs::path kData = "formats/npy/testdata";

Tensor Counting(DType dtype) { return Tensor::Of({2, 3, 4}, Iota(24)).ConvertedTo(dtype); }

TEST(NpyTest, ReadsWhatNumPyWrites) {
  const Tensor floats = Counting(DType::kF32);
  EXPECT_EQ(ReadNpyFolder(kData), NamedTensors({{"f2", floats},
                                                {"f4", floats},
                                                {"f4_fortran", floats},
                                                {"f4_version2", floats},
                                                {"f4_version3", floats},
                                                {"f8_big_endian", Counting(DType::kF64)},
                                                {"i2_big_endian", Counting(DType::kI32)},
                                                {"i8", Counting(DType::kI64)},
                                                {"u1", Counting(DType::kI32)}}));
}

TEST(NpyTest, WritesWhatNumPyWrites) {
  EXPECT_EQ(SerializeNpy(Counting(DType::kF32)), ReadFile(kData / "f4.npy"));
  EXPECT_EQ(SerializeNpy(Counting(DType::kI64)), ReadFile(kData / "i8.npy"));
}

TEST(NpyTest, ReadsArchives) {
  const NamedTensors expected = {{"x", Counting(DType::kF32)}, {"gpu_0/y", Counting(DType::kI64)}};
  EXPECT_EQ(ReadNpz(kData / "stored.npz"), expected);
  EXPECT_EQ(ReadNpz(kData / "compressed.npz"), expected);
}

TEST(NpyTest, AnArchiveMayInflateOnlyAsFarAsItsArraysNeed) {
  const fs::path path = ScratchFolder() / "x.npz";
  const std::string bytes = SerializeNpy(Counting(DType::kF32)) + std::string(1 << 22, 0);
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "x.npy", zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
  ASSERT_EQ(zip_close(archive), 0);
  EXPECT_THAT([&] { ReadNpz(path); }, FailsWith("inflates past the 224 bytes"));
}

TEST(NpyTest, NoticesADamagedArchive) {
  std::string bytes = ReadFile(kData / "stored.npz");
  bytes[bytes.find("NUMPY") + 150] ^= 1;
  const fs::path path = ScratchFolder() / "x.npz";
  WriteFile(path, bytes);
  EXPECT_THAT([&] { ReadNpz(path); }, FailsWith("x.npz: x.npy: CRC error"));
}

TEST(NpyTest, AnyNameStaysInsideTheFolder) {
  const fs::path folder = ScratchFolder();
  const NamedTensors tensors = {{"../up", Tensor::Of({}, {true})},
                                {"/abs", Tensor::Of({1}, {1.5})},
                                {"50%2F", Tensor()},
                                {"é b\n", Counting(DType::kI32)}};
  WriteNpyFolder(folder, tensors);
  EXPECT_TRUE(fs::exists(folder / "..%2Fup.npy"));
  EXPECT_TRUE(fs::exists(folder / "50%252F.npy"));
  EXPECT_EQ(ReadNpyFolder(folder), tensors);
}

TEST(NpyTest, RefusesEveryTruncation) {
  const std::string bytes = ReadFile(kData / "f4.npy");
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(ParseNpy(bytes.substr(0, size)), Error) << size;
}

TEST(NpyTest, SaysWhatAPickleIs) {
  std::string bytes = ReadFile(kData / "f4.npy");
  bytes.replace(bytes.find("'<f4'"), 5, "'|O' ");
  EXPECT_THAT([&] { ParseNpy(bytes); }, FailsWith("pickled"));
}

}  // namespace
}  // namespace netparity::test
