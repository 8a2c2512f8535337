#include "formats/npy/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include "formats/lookalikes.h"
#include "formats/stored_type.h"
#include "graph/error.h"
#include "kernels/plain/evaluate.h"

namespace netparity {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

// The text after `'key':` in the header, which is a Python dictionary.
std::string_view Entry(std::string_view header, std::string_view key) {
  size_t at = header.find(key);
  if (at != std::string_view::npos) at = header.find(':', at);
  if (at != std::string_view::npos) at = header.find_first_not_of(' ', at + 1);
  Require(at != std::string_view::npos, "the header has no {}", key);
  return header.substr(at);
}

Shape ParseShape(std::string_view text) {
  const size_t end = text.find(')');
  Require(text.starts_with('(') && end != std::string_view::npos, "the header's shape is damaged");
  Shape shape;
  // Python 2 wrote an L after each number.
  constexpr std::string_view kBetween = "(, L";
  for (size_t at = text.find_first_not_of(kBetween); at < end;) {
    const auto [next, error] = std::from_chars(text.begin() + at, text.end(), shape.emplace_back());
    Require(error == std::errc(), "the header's shape is damaged");
    at = text.find_first_not_of(kBetween, next - text.begin());
  }
  return shape;
}

constexpr auto kTypes = [] {
  using enum DType;
  return std::to_array<std::pair<std::string_view, DType>>({{"f2", kF16},
                                                            {"f4", kF32},
                                                            {"f8", kF64},
                                                            {"i1", kI8},
                                                            {"i2", kI16},
                                                            {"i4", kI32},
                                                            {"i8", kI64},
                                                            {"u1", kU8},
                                                            {"u2", kU16},
                                                            {"u4", kU32},
                                                            {"u8", kU64},
                                                            {"b1", kBool}});
}();

// The narrowest of NumPy's that holds all its values.
DType NumPyType(DType dtype) {
  const DTypeTraits& type = TraitsOf(dtype);
  if (IsFloat(dtype)) return dtype == DType::kF16 ? dtype : type.wide;
  if (type.bits >= 8) return dtype;
  return type.lowest < 0 ? DType::kI8 : DType::kU8;
}

// From a description such as '<f4'.
std::pair<DType, std::endian> ParseType(std::string_view text) {
  Require(text.starts_with('\'') || text.starts_with('"'), "the array holds records, not numbers");
  const std::string_view description = text.substr(1, text.find(text[0], 1) - 1);
  const std::string_view code =
      description.substr(std::min(description.find_first_not_of("<>|="), description.size()));
  Require(code != "O",
          "the array holds pickled Python objects; save one numeric array in each file");
  const auto* found = std::ranges::find(kTypes, code, &decltype(kTypes)::value_type::first);
  Require(found != kTypes.end(), "arrays of type {:?} cannot be read", description);
  return {found->second, description.starts_with('>') ? std::endian::big : std::endian::little};
}

struct Header {
  DType type;
  std::endian order;
  Shape shape;
  bool is_fortran;
  // Where the data starts.
  size_t size;
};

Header ParseHeader(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) {
    Require(!bytes.starts_with('\x80'), "this is a pickle; save one numeric array with numpy.save");
    Require(!bytes.starts_with("PK"), "this is an .npz or another archive, not one array");
    RefuseLookalikes(bytes);
  }
  Require(bytes.starts_with(kMagic) && bytes.size() >= 12, "this is not a .npy file");
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  Require(1 <= version && version <= 3, "version {} of the .npy format is unknown", version);
  const size_t width = version == 1 ? 2 : 4;
  const size_t start = kMagic.size() + 2 + width;
  const auto length = static_cast<size_t>(
      DecodeTensor(version == 1 ? DType::kU16 : DType::kU32, {}, bytes.substr(start - width, width))
          .At(0));
  Require(start + length <= bytes.size(), "the file ends inside its header");
  const std::string_view text = bytes.substr(start, length);
  const auto [type, order] = ParseType(Entry(text, "descr"));
  const std::string_view is_fortran = Entry(text, "fortran_order");
  Require(is_fortran.starts_with("True") || is_fortran.starts_with("False"),
          "the header's fortran_order is damaged");
  return {type, order, ParseShape(Entry(text, "shape")), is_fortran.starts_with("True"),
          start + length};
}

}  // namespace

size_t NpyFileSize(std::string_view head) {
  const Header header = ParseHeader(head);
  return header.size + (ElementCount(header.shape) * ByteSize(header.type));
}

Tensor ParseNpy(std::string_view bytes) {
  auto [type, order, shape, is_fortran, size] = ParseHeader(bytes);
  const std::string_view data = bytes.substr(size);
  Tensor tensor = InWideType(
      DecodeTensor(type, is_fortran ? Shape(shape.rbegin(), shape.rend()) : shape, data, order));
  if (is_fortran) {
    Ints reversal = Iota(std::ssize(shape));
    std::ranges::reverse(reversal);
    tensor = plain::Evaluate(Transpose{reversal}, {tensor})[0];
  }
  // The upper half of u64 would pass for negative numbers.
  const bool needs_own_type =
      type == DType::kU64 &&
      std::ranges::any_of(tensor.values<int64_t>(), [](int64_t bits) { return bits < 0; });
  return needs_own_type ? tensor.ConvertedTo(type) : tensor;
}

std::string SerializeNpy(const Tensor& given) {
  const Tensor tensor = given.ConvertedTo(NumPyType(given.dtype()));
  const std::string_view code =
      std::ranges::find(kTypes, tensor.dtype(), &decltype(kTypes)::value_type::second)->first;
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  ByteSize(tensor.dtype()) == 1 ? '|' : '<', code, fmt::join(tensor.shape(), ", "),
                  tensor.shape().size() == 1 ? "," : "");
  // The data starts at a multiple of 64, after the magic, the version and the header's length.
  header.append(63 - ((kMagic.size() + 4 + header.size()) % 64), ' ') += '\n';
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes.append(header).append(static_cast<const char*>(tensor.data()), tensor.byte_size());
}

}  // namespace netparity
