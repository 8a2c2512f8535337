#include <algorithm>
#include <map>
#include <utility>

#include "kernels/cpu/joins/joins.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/loops/strided_loop.h"
#include "kernels/simd/shuffle.h"

namespace netparity::cpu {
namespace {

constexpr size_t kMostSteps = 16;

// Where the elements of a channels-last image lie among a join's inputs.
struct Image {
  // Its pixel (row, column) is pixel (rows[row], columns[column]) of the buffer.
  struct Part {
    size_t buffer;
    int64_t channels;
    int64_t height;
    int64_t width;
    Ints rows;
    Ints columns;
  };

  bool KeepsPixels() const {
    return std::ranges::all_of(parts, [](const Part& part) {
      return part.rows == Iota(part.height) && part.columns == Iota(part.width);
    });
  }

  // Of the batch, the rows and the columns.
  Shape extents;
  std::vector<Part> parts;
  // Their sources are the parts.
  std::vector<simd::ChannelSource> channels;
};

bool IsImage(const Slot& slot) {
  return slot.type.rank() == 4 && slot.type.element_count() > 0 &&
         slot.layout.SameAs(Layout::ChannelsLast(4), slot.type.shape);
}

// Follows the steps' results back to the inputs.
class Tracer {
 public:
  const Image& ImageIn(size_t buffer) const { return images_.at(buffer); }

  // None if the slot reads its buffer in another way.
  std::optional<Image> Read(const Slot& slot) const {
    if (!IsImage(slot)) return std::nullopt;
    const Shape& shape = slot.type.shape;
    const Shape extents = {shape[0], shape[2], shape[3]};
    if (const auto found = images_.find(slot.buffer); found != images_.end())
      return found->second.extents == extents ? std::optional(found->second) : std::nullopt;
    Image image = {extents,
                   {{slot.buffer, shape[1], shape[2], shape[3], Iota(shape[2]), Iota(shape[3])}}};
    for (int64_t channel = 0; channel < shape[1]; ++channel) image.channels.push_back({0, channel});
    return image;
  }

  // False for a step that does anything else than move pixels or channels.
  bool Add(const Step& step) {
    if (!SketchOf(step)->moves) return false;
    std::optional<Image> image = step.is_reorder ? Reordered(step) : Moved(step);
    if (!image) return false;
    images_.emplace(step.outputs[0].buffer, *std::move(image));
    return true;
  }

 private:
  std::optional<Image> Moved(const Step& step) const {
    std::optional<Image> image = Read(step.inputs[0].value());
    if (!image || !IsImage(step.outputs[0])) return std::nullopt;
    const Node& node = *step.node;
    if (node.Is<Concat>()) return node.As<Concat>().axis == 1 ? Joined(step) : std::nullopt;
    if (node.Is<Gather>()) return Picked(*image, node.As<Gather>().axis, SketchOf(step)->indices);
    const auto& slice = node.As<Slice>();
    for (int64_t axis = 0; image && axis < 4; ++axis) {
      Ints indices = Iota(slice.shape[axis]);
      for (int64_t& index : indices) index = slice.starts[axis] + (index * slice.steps[axis]);
      if (indices != Iota(node.input(0).shape()[axis])) image = Picked(*image, axis, indices);
    }
    return image;
  }

  static std::optional<Image> Picked(Image image, int64_t axis, const Ints& indices) {
    if (axis == 0) return std::nullopt;
    const auto pick = [&](auto& list) {
      std::remove_reference_t<decltype(list)> picked;
      for (const int64_t index : indices) picked.push_back(list[index]);
      list = std::move(picked);
    };
    if (axis == 1) {
      pick(image.channels);
      return image;
    }
    for (Image::Part& part : image.parts) pick(axis == 2 ? part.rows : part.columns);
    image.extents[axis - 1] = std::ssize(indices);
    return image;
  }

  std::optional<Image> Joined(const Step& step) const {
    Image joined;
    for (const std::optional<Slot>& input : step.inputs) {
      const std::optional<Image> image = Read(input.value());
      if (!image) return std::nullopt;
      joined.extents = image->extents;
      for (const auto [part, channel] : image->channels)
        joined.channels.push_back({joined.parts.size() + part, channel});
      joined.parts.insert(joined.parts.end(), image->parts.begin(), image->parts.end());
    }
    return joined;
  }

  // One that stays within each pixel of an earlier step's result, as in a channel shuffle.
  std::optional<Image> Reordered(const Step& step) const {
    const Slot& from = step.inputs[0].value();
    const auto found = images_.find(from.buffer);
    if (found == images_.end()) return std::nullopt;
    const Shape& shape = from.type.shape;
    const Ints from_strides = from.layout.Strides(shape);
    const Ints to_strides = step.outputs[0].layout.Strides(shape);
    const int64_t count = std::ssize(found->second.channels);
    Shape inner = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (from_strides[axis] >= count && from_strides[axis] == to_strides[axis]) inner[axis] = 1;
      if (inner[axis] > 1 && std::max(from_strides[axis], to_strides[axis]) >= count)
        return std::nullopt;
    }
    if (ElementCount(inner) != count) return std::nullopt;
    Image image = found->second;
    for (int64_t i = 0; i < count; ++i) {
      const Ints place = Coordinates(i, inner);
      image.channels[Offset(place, to_strides)] =
          found->second.channels[Offset(place, from_strides)];
    }
    return image;
  }

  std::map<size_t, Image> images_;
};

// Takes as many as it can.
Tracer TakeMoves(Stretch& stretch) {
  Tracer tracer;
  while (stretch.taken().size() < kMostSteps && stretch.Next() != nullptr &&
         tracer.Add(*stretch.Next()))
    stretch.TakeNext();
  return tracer;
}

// Whether its channels are all those of each part in turn, in whole vectors.
bool HasWholeParts(const Image& image) {
  auto next = image.channels.begin();
  for (size_t part = 0; part < image.parts.size(); ++part) {
    if (image.parts[part].channels % simd::Shuffle::kLeastChannels != 0) return false;
    for (int64_t channel = 0; channel < image.parts[part].channels; ++channel, ++next) {
      if (next == image.channels.end() || next->source != part || next->channel != channel)
        return false;
    }
  }
  return next == image.channels.end();
}

std::optional<simd::Shuffle> ToShuffle(Image image, const std::vector<Slot>& inputs) {
  if (!image.KeepsPixels() || std::ssize(image.channels) < simd::Shuffle::kLeastChannels)
    return std::nullopt;
  Ints widths(inputs.size());
  for (simd::ChannelSource& channel : image.channels) {
    const Image::Part& part = image.parts[channel.source];
    if (part.channels < simd::Shuffle::kLeastChannels) return std::nullopt;
    channel.source = IndexOf(inputs, part.buffer);
    widths[channel.source] = part.channels;
  }
  return simd::Shuffle(image.channels, widths, SimdWidth());
}

}  // namespace

std::optional<Join> JoinMovesWithReader(Stretch stretch) {
  const Tracer tracer = TakeMoves(stretch);
  const Step* reader = stretch.Next();
  if (stretch.taken().empty() || reader == nullptr || !SketchOf(*reader)->read_parts)
    return std::nullopt;
  const std::optional<Image> image = tracer.Read(reader->inputs[0].value());
  const auto is_moved = [&](const std::optional<Slot>& slot) {
    return slot && stretch.Writes(slot->buffer);
  };
  if (!image || !HasWholeParts(*image) ||
      std::any_of(reader->inputs.begin() + 1, reader->inputs.end(), is_moved))
    return std::nullopt;
  stretch.TakeNext();
  if (stretch.Outputs().size() > 1) return std::nullopt;
  const auto bind = [reader, inputs = stretch.Inputs(),
                     sources = std::make_shared<const std::vector<Image::Part>>(image->parts)](
                        const Buffers& whole) -> BoundKernel {
    std::vector<simd::ImagePart> parts;
    for (const Image::Part& part : *sources) {
      parts.push_back({FloatInput(whole, IndexOf(inputs, part.buffer)), part.channels, part.height,
                       part.width, part.rows.data(), part.columns.data()});
    }
    return [run = &SketchOf(*reader)->read_parts, buffers = BuffersOf(*reader, inputs, whole),
            parts](Data /*data*/) { (*run)(buffers, parts); };
  };
  Join join = stretch.ToJoin(reader->kernel.scratch_bytes, bind);
  stretch.AllowOverwrite(*reader, join);
  return join;
}

std::optional<Join> JoinChannelMoves(Stretch stretch) {
  const Tracer tracer = TakeMoves(stretch);
  const std::vector<Slot> outputs = stretch.Outputs();
  if (stretch.taken().size() <= outputs.size()) return std::nullopt;
  const Shape& extents = tracer.ImageIn(outputs[0].buffer).extents;
  std::vector<simd::Shuffle> shuffles;
  int64_t channels = 0;
  for (const Slot& output : outputs) {
    const Image& image = tracer.ImageIn(output.buffer);
    std::optional<simd::Shuffle> shuffle = ToShuffle(image, stretch.Inputs());
    if (!shuffle || image.extents != extents) return std::nullopt;
    shuffles.push_back(*std::move(shuffle));
    channels += std::ssize(image.channels);
  }
  // So many pixels stay in the first cache while the pieces take turns.
  constexpr int64_t kCachedFloats = 4096;
  const auto run = [shuffles, channels, pixels = ElementCount(extents),
                    block = simd::CeilDiv(kCachedFloats, channels)](const Buffers& buffers) {
    ParallelFor(pixels, channels, [&](int64_t first, int64_t end) {
      for (; first < end; first += block) {
        for (size_t i = 0; i < shuffles.size(); ++i)
          shuffles[i].Run(buffers.inputs.data(), first, std::min(first + block, end),
                          FloatOutput(buffers, i));
      }
    });
  };
  return stretch.ToJoin(0, LoopKernel("", {}, {}, run).bind);
}

}  // namespace netparity::cpu
