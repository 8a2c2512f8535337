// The glue between oneDNN's primitives and the runtime's buffers.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <optional>
#include <vector>

#include "kernels/backend.h"
#include "kernels/loops/loop_kernel.h"

namespace netparity::onednn {

using Desc = dnnl::memory::desc;

const dnnl::engine& Engine();

// Of float32 values. A scalar is a vector of one.
Desc Describe(const Shape& shape, const Layout& layout);
Desc DescribeRowMajor(const Shape& shape);
// Leaves the layout to the primitive.
Desc DescribeAny(const Shape& shape, dnnl::memory::data_type type = dnnl::memory::data_type::f32);

// Every primitive is made with these. With the caller's scratchpad it may run on several threads
// at once.
dnnl::primitive_attr Attributes();

enum class Speed : std::uint8_t {
  kScalar,  // It goes element by element.
  kVectorised,
  kAnyStrides,  // Vectorised, and as fast on a transposed view.
};

// oneDNN says nothing of speed, so this guesses it from the name of an implementation.
Speed SpeedOf(std::string_view implementation);

// Copies a constant, which `from` describes, into the layout that a primitive chose.
Tensor Pack(const Operand& constant, const Desc& from, const Desc& to);

// A primitive, and where each of its arguments comes from.
//
//   Primitive(pd).Input(DNNL_ARG_SRC, 0).Output(DNNL_ARG_DST, 0).ToKernel({layout}, {layout})
class Primitive {
 public:
  explicit Primitive(const dnnl::primitive_desc_base& description);

  // The node's input or output `index` is already laid out as the primitive expects.
  Primitive& Input(int argument, size_t index);
  Primitive& Output(int argument, size_t index);
  Primitive& Held(int argument, Tensor packed);
  // Input `index` is laid out as `from`, and is converted at every run.
  Primitive& ReorderedInput(int argument, size_t index, const Desc& from);

  // Likewise output `index`, which is to be laid out as `to`.
  Primitive& ReorderedOutput(int argument, size_t index, const Desc& to);

  Desc ArgumentDesc(int argument) const;
  std::string name() const { return description_.impl_info_str(); }
  size_t scratch_bytes() const { return scratch_bytes_; }

  // The result points into what the primitive holds.
  std::function<void()> Bind(const Buffers& buffers) const;
  // For a primitive that treats NaN and infinity as the reference does.
  Kernel ToKernel(std::vector<std::optional<Layout>> inputs, std::vector<Layout> outputs) const;

 private:
  enum class Origin : std::uint8_t { kInput, kOutput, kScratch, kHeld };
  struct Argument {
    int id;
    Origin origin;
    size_t index;  // For scratch, the offset.
    std::optional<Tensor> held;
  };
  struct Conversion {
    dnnl::reorder::primitive_desc description;
    bool is_output;
    size_t index;
    size_t offset;
  };

  Primitive& Reordered(int argument, bool is_output, size_t index, const Desc& from,
                       const Desc& to);
  size_t ReserveScratch(size_t bytes);

  dnnl::primitive_desc_base description_;
  dnnl::primitive primitive_;
  std::vector<Argument> arguments_;
  std::vector<Conversion> conversions_;
  size_t scratch_bytes_ = 0;
};

}  // namespace netparity::onednn
