#include "formats/onnx/skeleton.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <span>

#include "formats/field_count.h"
#include "formats/onnx/onnx.pb.h"
#include "graph/support/limits.h"

namespace netparity::onnx {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

// Copies a message that ends at `end`, but for the field at `path` within it.
// NOLINTNEXTLINE(misc-no-recursion): only as deep as the path is long.
bool CopyMessage(io::CodedInputStream& in, size_t end, std::span<const int> path, std::string& copy,
                 std::vector<std::optional<Extent>>& left_out) {
  io::StringOutputStream bytes(&copy);
  io::CodedOutputStream out(&bytes);
  const auto position = [&] { return static_cast<size_t>(in.CurrentPosition()); };
  while (position() < end) {
    const uint32_t tag = in.ReadTag();
    if (tag != Wire::MakeTag(path[0], Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&in, tag, &out)) return false;
      continue;
    }
    int size = 0;
    if (!in.ReadVarintSizeAsInt(&size) || position() + size > end) return false;
    if (path.size() == 1) {
      left_out.back() = Extent{position(), static_cast<size_t>(size)};
      if (!in.Skip(size)) return false;
      continue;
    }
    if (path.size() == 2) left_out.emplace_back();
    std::string inner;
    if (!CopyMessage(in, position() + size, path.subspan(1), inner, left_out)) return false;
    Wire::WriteBytes(path[0], inner, &out);
  }
  return position() == end;
}

// Unlike an istream's adapter, a FileInputStream seeks past the weights and does not read them.
template <typename Read>
auto FromStart(const OpenFile& file, const Read& read) {
  lseek(file.descriptor(), 0, SEEK_SET);
  io::FileInputStream bytes(file.descriptor());
  io::CodedInputStream model(&bytes);
  return read(model);
}

}  // namespace

std::optional<Skeleton> ReadSkeleton(const OpenFile& file) {
  constexpr int kGraph = ::onnx::ModelProto::kGraphFieldNumber;
  RequireOperatorCount(FromStart(file, [](io::CodedInputStream& model) {
    return CountFields(model, std::array<int, 2>{kGraph, ::onnx::GraphProto::kNodeFieldNumber},
                       kMostOperators);
  }));
  return FromStart(file, [&](io::CodedInputStream& model) -> std::optional<Skeleton> {
    constexpr std::array<int, 3> kRawData = {kGraph, ::onnx::GraphProto::kInitializerFieldNumber,
                                             ::onnx::TensorProto::kRawDataFieldNumber};
    Skeleton skeleton;
    if (!CopyMessage(model, file.size(), kRawData, skeleton.bytes, skeleton.raw_data))
      return std::nullopt;
    return skeleton;
  });
}

}  // namespace netparity::onnx
