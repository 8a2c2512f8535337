// What the runtime asks of a backend. A backend prepares one node at a time; the runtime owns the
// schedule, the conversions between layouts and the memory.
//
// A backend registers by being linked:
//
//   const bool kRegistered = RegisterBackend(std::make_unique<MyBackend>());
#pragma once

#include <any>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "graph/weight_store.h"
#include "kernels/layout.h"
#include "kernels/memory.h"

namespace netparity {

// Yes, or no with a reason.
class Support {
 public:
  static Support Yes() { return Support(""); }
  static Support No(std::string reason) {
    return Support(reason.empty() ? "the backend gave no reason" : std::move(reason));
  }

  explicit operator bool() const { return reason_.empty(); }
  const std::string& reason() const { return reason_; }

 private:
  explicit Support(std::string reason) : reason_(std::move(reason)) {}
  std::string reason_;
};

// With kBf16 a kernel may round the factors of its products to bfloat16. Sums, and the values that
// pass between kernels, stay float32.
enum class Arithmetic : std::uint8_t { kF32, kBf16 };

// What is known of a node's input when it is prepared.
struct Operand {
  // The one that costs no conversion.
  Layout layout;
  // Row-major.
  std::optional<Tensor> constant;
  // That of the plan.
  std::shared_ptr<WeightStore> store;

  // These are for a constant, as in WeightStore. They do their work once for all its plans.
  bool IsFinite() const { return store->IsFinite(constant.value()); }
  // `format` must tell `pack` from every other function.
  Tensor Packed(std::string_view format, const WeightStore::Pack& pack) const {
    return store->Packed(constant.value(), format, pack);
  }
  Tensor PackedByRows(std::string_view format, const WeightStore::Pack& pack) const {
    return store->PackedByRows(constant.value(), format, pack);
  }
  bool Passes(std::string_view what, bool (*test)(const Tensor&)) const {
    return store->Passes(constant.value(), what, test);
  }
};

// A step's memory, which stays in place for the life of a context.
struct Buffers {
  std::vector<const void*> inputs;
  std::vector<void*> outputs;
  void* scratch = nullptr;
};

// What the runtime knows of the values that a step is about to read, constants included.
enum class Data : std::uint8_t { kFinite, kMayHoldNanOrInfinity };

// Runs one step on the buffers that it is bound to. Only one thread uses it at a time.
using BoundKernel = std::function<void(Data)>;

// One node, with its algorithm chosen and its weights packed. Immutable.
struct Kernel {
  // For reports: "brg_conv_fwd:avx512_core".
  std::string name;
  // The layout in which it reads each input. None for a constant that it has packed for itself.
  std::vector<std::optional<Layout>> input_layouts;
  std::vector<Layout> output_layouts;
  size_t scratch_bytes = 0;
  // Output 0 may be given this input's memory, if nothing else needs it. Their layouts are the
  // same.
  std::optional<size_t> may_overwrite;
  // For each of the first inputs, a byte offset in output 0 at which the kernel would only copy it.
  // The runtime may put the input there, and the kernel must then leave it alone.
  std::vector<size_t> may_embed;
  // Whether finite inputs give finite outputs, overflow aside. If not, the runtime looks.
  bool keeps_finite = true;
  // An input, such as a mask, whose NaN and infinity it takes care of itself. Data then speaks only
  // of the others.
  std::optional<size_t> inspects_itself;
  // Whether it rounds inputs 0 and 1 to bfloat16. The check then does the same to the reference's.
  bool rounds_factors = false;
  // Whether it does so without the processor's help, and so more slowly than in float32.
  bool emulates_bf16 = false;
  // Empty for a view, whose output is the memory of input 0 read in another shape.
  std::function<BoundKernel(const Buffers&)> bind;
  // What its own backend needs to know to join it with its neighbours.
  std::any sketch;

  bool is_view() const { return bind == nullptr; }
};

// One of several ways to compute a node.
struct KernelChoice {
  // Tuning files hold it.
  std::string name;
  std::function<Kernel()> prepare;
};

std::vector<std::optional<Layout>> RowMajorInputs(const Node& node);
std::vector<Layout> RowMajorOutputs(const Node& node);

// Where a value is. Views share a buffer.
struct Slot {
  size_t buffer;
  TensorType type;
  Layout layout;
};

struct Step {
  // For a reorder, the node that produced its input.
  const Node* node;
  bool is_reorder = false;
  Kernel kernel;
  // None for a constant that the kernel has packed.
  std::vector<std::optional<Slot>> inputs;
  std::vector<Slot> outputs;
  bool has_non_finite_constant = false;
};

// Steps [first, end) as one, which gives the very same values with fewer trips through memory. It
// runs in their place where the data is finite, so each of them must keep it finite.
struct Join {
  size_t first;
  size_t end;
  // It reads all that they read from outside, and writes all that is read after them.
  Step whole;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view name() const = 0;
  // One line, with the library's version.
  virtual std::string Description() const = 0;

  // Changes whenever its kernels may take other times, so that tuning files go stale.
  virtual std::string KernelVersion() const { return Description(); }

  // The widest instruction set that its kernels use.
  virtual std::string InstructionSet() const { return "any"; }
  // Caps that for the whole process; call it before anything is prepared. No if the processor lacks
  // the instruction set. Throws if the name is unknown.
  virtual Support LimitInstructionSet(std::string_view name) const;

  virtual Support Supports(const Node& node) const = 0;
  // Only for a supported node with at least one element among its results. The node outlives the
  // kernel.
  virtual Kernel Prepare(const Node& node, std::span<const Operand> operands) const = 0;
  // Every way that it has for such a node, by default only Prepare. A fixed rule puts the likeliest
  // to be fastest first. They may point into the arguments.
  virtual std::vector<KernelChoice> Choices(const Node& node, std::span<const Operand> operands,
                                            Arithmetic arithmetic) const;
  // Only for layouts that its own kernels gave or asked for, so never if all are row-major.
  virtual Kernel PrepareReorder(const TensorType& type, const Layout& from, const Layout& to) const;
  // In order, and apart. `last_reads` has for each buffer the last step that reads it, or the
  // number of steps if it is a result.
  virtual std::vector<Join> Joins(std::span<const Step> /*steps*/,
                                  std::span<const size_t> /*last_reads*/) const {
    return {};
  }
};

bool RegisterBackend(std::unique_ptr<Backend> backend);

// Sorted by name.
std::vector<const Backend*> AllBackends();

// An unknown name is an error that lists the known ones.
const Backend& FindBackend(std::string_view name);

}  // namespace netparity
