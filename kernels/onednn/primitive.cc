#include "kernels/onednn/primitive.h"

#include <fmt/format.h>

#include <utility>

namespace netparity::onednn {
namespace {

constexpr auto kF32 = dnnl::memory::data_type::f32;

// oneDNN has one type for memory that is read and memory that is written.
dnnl::memory Wrap(const Desc& desc, const void* data) {
  return {desc, Engine(), const_cast<void*>(data)};
}

// A primitive with its arguments listed ahead of time.
class Call {
 public:
  explicit Call(dnnl::primitive primitive) : primitive_(std::move(primitive)) {}

  void Add(int id, const dnnl::memory& memory) {
    memories_.push_back(memory);
    arguments_.push_back({id, memory.get()});
  }

  void Run(const dnnl::stream& stream) const {
    dnnl::error::wrap_c_api(
        dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()),
                               arguments_.data()),
        "oneDNN could not run a primitive");
  }

 private:
  dnnl::primitive primitive_;
  std::vector<dnnl::memory> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
};

}  // namespace

const dnnl::engine& Engine() {
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  return kEngine;
}

Desc Describe(const Shape& shape, const Layout& layout) {
  if (shape.empty()) return {{1}, kF32, dnnl::memory::format_tag::a};
  return {shape, kF32, layout.Strides(shape)};
}

Desc DescribeRowMajor(const Shape& shape) {
  return Describe(shape, Layout::RowMajor(std::ssize(shape)));
}

Desc DescribeAny(const Shape& shape, dnnl::memory::data_type type) {
  return {shape, type, dnnl::memory::format_tag::any};
}

dnnl::primitive_attr Attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // An environment variable could otherwise allow bfloat16 arithmetic.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  // The check wants two runs to agree to the bit, which oneDNN promises only with this.
  attributes.set_deterministic(true);
  return attributes;
}

Speed SpeedOf(std::string_view implementation) {
  if (implementation.starts_with("ref")) return Speed::kScalar;
  return implementation.starts_with("brg") ? Speed::kAnyStrides : Speed::kVectorised;
}

namespace {

// Equal descriptors may differ in bytes that neither uses, so their blobs would not do.
std::string LayoutText(Desc desc) {
  if (desc.get_format_kind() != dnnl::memory::format_kind::blocked) {
    const std::vector<uint8_t> bytes = desc.get_blob();
    return {bytes.begin(), bytes.end()};
  }
  std::string text = fmt::format("{} {} {}", static_cast<int>(desc.get_data_type()),
                                 desc.get_size(), desc.get_submemory_offset());
  for (const Ints& numbers : {desc.get_dims(), desc.get_padded_dims(), desc.get_strides(),
                              desc.get_inner_blks(), desc.get_inner_idxs()})
    text += ToString(numbers);
  return text;
}

}  // namespace

Tensor Pack(const Operand& constant, const Desc& from, const Desc& to) {
  const std::string format = fmt::format("onednn {} {}", LayoutText(from), LayoutText(to));
  return constant.Packed(format, [&](const Tensor& values) {
    Tensor packed = AllocateBytes(to.get_size());
    dnnl::memory source = Wrap(from, values.data());
    dnnl::memory target = Wrap(to, packed.data());
    dnnl::stream stream(Engine());
    dnnl::reorder(source, target).execute(stream, source, target);
    stream.wait();
    return packed;
  });
}

Primitive::Primitive(const dnnl::primitive_desc_base& description)
    : description_(description), primitive_(description.get()) {
  const size_t bytes = description.scratchpad_desc().get_size();
  if (bytes > 0)
    arguments_.push_back({DNNL_ARG_SCRATCHPAD, Origin::kScratch, ReserveScratch(bytes)});
}

Primitive& Primitive::Input(int argument, size_t index) {
  arguments_.push_back({argument, Origin::kInput, index});
  return *this;
}

Primitive& Primitive::Output(int argument, size_t index) {
  arguments_.push_back({argument, Origin::kOutput, index});
  return *this;
}

Primitive& Primitive::Held(int argument, Tensor packed) {
  arguments_.push_back({argument, Origin::kHeld, 0, std::move(packed)});
  return *this;
}

Primitive& Primitive::ReorderedInput(int argument, size_t index, const Desc& from) {
  return Reordered(argument, /*is_output=*/false, index, from, ArgumentDesc(argument));
}

Primitive& Primitive::ReorderedOutput(int argument, size_t index, const Desc& to) {
  return Reordered(argument, /*is_output=*/true, index, ArgumentDesc(argument), to);
}

Primitive& Primitive::Reordered(int argument, bool is_output, size_t index, const Desc& from,
                                const Desc& to) {
  if (from == to) return is_output ? Output(argument, index) : Input(argument, index);
  const dnnl::reorder::primitive_desc reorder(Engine(), from, Engine(), to, Attributes());
  const size_t offset = ReserveScratch(ArgumentDesc(argument).get_size());
  ReserveScratch(reorder.scratchpad_desc().get_size());
  conversions_.push_back({reorder, is_output, index, offset});
  arguments_.push_back({argument, Origin::kScratch, offset});
  return *this;
}

Desc Primitive::ArgumentDesc(int argument) const {
  return description_.query_md(dnnl::query::exec_arg_md, argument);
}

std::function<void()> Primitive::Bind(const Buffers& buffers) const {
  auto* scratch = static_cast<std::byte*>(buffers.scratch);
  std::vector<Call> calls;
  std::vector<Call> calls_after;
  for (const auto& [reorder, is_output, index, offset] : conversions_) {
    Call& call = (is_output ? calls_after : calls).emplace_back(dnnl::reorder(reorder));
    call.Add(DNNL_ARG_FROM,
             Wrap(reorder.src_desc(), is_output ? scratch + offset : buffers.inputs[index]));
    call.Add(DNNL_ARG_TO,
             Wrap(reorder.dst_desc(), is_output ? buffers.outputs[index] : scratch + offset));
    const size_t bytes = (is_output ? reorder.src_desc() : reorder.dst_desc()).get_size();
    call.Add(DNNL_ARG_SCRATCHPAD,
             Wrap(reorder.scratchpad_desc(), scratch + offset + AlignedSize(bytes)));
  }
  Call& call = calls.emplace_back(primitive_);
  for (const auto& [id, origin, index, held] : arguments_) {
    switch (origin) {
      case Origin::kInput:
        call.Add(id, Wrap(ArgumentDesc(id), buffers.inputs[index]));
        break;
      case Origin::kOutput:
        call.Add(id, Wrap(ArgumentDesc(id), buffers.outputs[index]));
        break;
      case Origin::kScratch:
        call.Add(id, Wrap(ArgumentDesc(id), scratch + index));
        break;
      case Origin::kHeld:
        call.Add(id, Wrap(ArgumentDesc(id), held.value().data()));
        break;
    }
  }
  calls.insert(calls.end(), calls_after.begin(), calls_after.end());
  // With OpenMP a primitive has finished when it returns, so there is nothing to wait for.
  return [calls = std::move(calls), stream = dnnl::stream(Engine())] {
    for (const Call& next : calls) next.Run(stream);
  };
}

Kernel Primitive::ToKernel(std::vector<std::optional<Layout>> inputs,
                           std::vector<Layout> outputs) const {
  return {.name = name(),
          .input_layouts = std::move(inputs),
          .output_layouts = std::move(outputs),
          .scratch_bytes = scratch_bytes_,
          .bind = [self = *this](const Buffers& buffers) -> BoundKernel {
            return [run = self.Bind(buffers)](Data /*data*/) { run(); };
          }};
}

size_t Primitive::ReserveScratch(size_t bytes) {
  return std::exchange(scratch_bytes_, scratch_bytes_ + AlignedSize(bytes));
}

}  // namespace netparity::onednn
