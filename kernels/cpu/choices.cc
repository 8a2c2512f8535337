#include "kernels/cpu/choices.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "graph/analysis/cost.h"
#include "graph/error.h"
#include "kernels/cpu/activation.h"
#include "kernels/cpu/compact.h"
#include "kernels/cpu/simd_layer.h"
#include "kernels/cpu/squeeze_excite.h"
#include "kernels/cpu/vector_width.h"
#include "kernels/onednn/kernels.h"
#include "kernels/plain/kernels.h"
#include "kernels/simd/layers/depthwise.h"
#include "kernels/simd/layers/direct.h"
#include "kernels/simd/layers/interleave.h"
#include "kernels/simd/layers/lstm.h"
#include "kernels/simd/layers/max_pool.h"
#include "kernels/simd/layers/sparse_row.h"
#include "kernels/simd/layers/winograd.h"

namespace netparity::cpu {

namespace {

using simd::ConvProblem;
using simd::WinogradTile;

struct Ranked {
  // The estimated time, as a share of that of oneDNN's direct convolution.
  double cost;
  KernelChoice choice;
};

double LeastCost(const std::vector<Ranked>& ranked) {
  return std::ranges::min(ranked, {}, &Ranked::cost).cost;
}

// Of those of our kernels that save no multiplications.
constexpr double kOwnKernelCost = 0.95;

// Most nets never meet NaN or infinity, so the second kernel and its scratch are made only then.
Kernel WithKernelForNonFinite(Kernel kernel, std::function<Kernel()> prepare) {
  kernel.bind = [bind = std::move(kernel.bind),
                 prepare = std::move(prepare)](const Buffers& given) -> BoundKernel {
    return [fast = bind(given), prepare, buffers = given, scratch = Tensor(),
            careful = BoundKernel()](Data data) mutable {
      if (data != Data::kFinite && !careful) {
        const Kernel second = prepare();
        scratch = AllocateBytes(second.scratch_bytes);
        buffers.scratch = scratch.mutable_data();
        careful = second.bind(buffers);
      }
      (data == Data::kFinite ? fast : careful)(data);
    };
  };
  return kernel;
}

Ranked Winograd(const SimdLayer& layer, WinogradTile tile, const Node& node, Operands operands) {
  const ConvProblem& p = layer.problem;
  const auto side = static_cast<int64_t>(tile);
  // In multiplications for each pair of channels. A weight from memory takes as long as some tiles,
  // and the transforms as long as some more channels.
  constexpr double kTilesForWeight = 14;
  constexpr double kChannelsForTransform = 14;
  const auto tiles = static_cast<double>(simd::WinogradTileCount(p, tile));
  const auto depth = static_cast<double>(simd::WinogradDepth(p));
  const double transforms =
      (kChannelsForTransform / depth) +
      (kChannelsForTransform / (p.groups > 1 ? depth : static_cast<double>(p.out_channels)));
  const double work = depth * static_cast<double>(side * side) *
                      std::max(tiles * (1 + transforms), kTilesForWeight);
  // oneDNN pays for whole vectors of each group, and skips a dilated tap that lies in the padding.
  const auto real_taps = [&](int64_t extent) {
    const double missed =
        p.dilation == 1
            ? 0
            : std::min(static_cast<double>(p.dilation) / static_cast<double>(extent), 1.0);
    return static_cast<double>(p.kernel_height) - (2 * missed);
  };
  const double direct =
      static_cast<double>(simd::CeilDiv(p.in_channels / p.groups, simd::kPanel) * simd::kPanel) *
      real_taps(p.in_height) * real_taps(p.in_width) *
      std::max(static_cast<double>(p.out_pixels()), kTilesForWeight);
  const std::string name = fmt::format("winograd_{0}x{0}", side - p.kernel_height + 1);
  return {work / direct,
          {name, [=, &node] {
             return WithKernelForNonFinite(
                 ToPartKernel(SimdKernelName(name), layer,
                              simd::MakeWinograd(p, layer.weights, tile, SimdWidth())),
                 [&node, kept = std::vector(operands.begin(), operands.end())] {
                   Kernel second = onednn::Prepare(node.As<Conv>(), node, kept);
                   kept[1].constant->Release();
                   return second;
                 });
           }}};
}

Ranked Direct(SimdLayer layer, Operands operands, Arithmetic arithmetic) {
  const ConvProblem p = layer.problem;
  // A net's input has few channels, and reordering it first would be a pass of its own.
  simd::DirectOptions options = {.channels_first = p.taps() > 1 &&
                                                   p.in_channels <= simd::kMostPlanes &&
                                                   operands[0].layout == Layout::RowMajor(4)};
  std::string name = "direct";
  double cost = options.channels_first ? 0.8 : kOwnKernelCost;
  layer.channels_first = options.channels_first;
  if (arithmetic == Arithmetic::kBf16) {
    const bool is_native = onednn::HasInstructionSet("avx512_bf16");
    options.word = is_native ? simd::Word::kNativeBf16Pair : simd::Word::kBf16Pair;
    name = is_native ? "direct_bf16" : "direct_emulated_bf16";
    cost = 0.5;
  }
  return {cost, {name, [=] {
                   Kernel kernel =
                       ToLineKernel(SimdKernelName(name), layer,
                                    simd::MakeDirect(p, layer.weights, options, SimdWidth()));

                   kernel.rounds_factors = arithmetic == Arithmetic::kBf16;
                   kernel.emulates_bf16 = options.word == simd::Word::kBf16Pair;
                   return kernel;
                 }}};
}

// It takes a pass of its own to round x, but only oneDNN's kernels use AMX.
Ranked PrimitiveInBf16(const Node& node, Operands operands) {
  const auto prepare = [=, &node] {
    constexpr Arithmetic kBf16 = Arithmetic::kBf16;
    if (node.Is<Conv>()) return onednn::Prepare(node.As<Conv>(), node, operands, kBf16);
    if (node.Is<Linear>()) return onednn::Prepare(node.As<Linear>(), node, operands, kBf16);
    return onednn::Prepare(node.As<MatMul>(), node, operands, kBf16);
  };
  return {onednn::HasInstructionSet("amx") ? 0.25 : 0.55, {"onednn_bf16", prepare}};
}

std::vector<Ranked> RankInBf16(const SimdLayer& layer, const Node& node, Operands operands) {
  std::vector<Ranked> ranked = {Direct(layer, operands, Arithmetic::kBf16)};
  // oneDNN fills a last block of channels with what lies after it, at a weight of zero. That
  // spreads NaN.
  constexpr int64_t kChannelBlock = 32;
  if (onednn::HasInstructionSet("avx512_bf16") && layer.problem.in_channels % kChannelBlock == 0)
    ranked.push_back(PrimitiveInBf16(node, operands));
  return ranked;
}

Ranked Depthwise(const SimdLayer& layer) {
  const auto prepare = [=] {
    return ToLineKernel(SimdKernelName("depthwise"), layer,
                        simd::MakeDepthwise(layer.problem, layer.weights, SimdWidth()));
  };
  return {kOwnKernelCost, {"depthwise", prepare}};
}

bool KeepsZeros(const Node& node) {
  // Exporters spell an adaptive pool that changes nothing as an average of one value.
  if (const auto* pool = std::get_if<Pool>(&node.op()))
    return pool->kind == PoolKind::kMax || ElementCount(pool->kernel) == 1;
  return IsDataMovement(node.op());
}

// Whether it comes from a relu, and so has many zeros.
bool IsRectified(Value x) {
  while (x.producer().is_computed() && KeepsZeros(x.producer())) x = x.producer().input(0);
  const Op& op = x.producer().op();
  const PostOps* post_ops = PostOpsOf(op);
  const Unary* last = post_ops != nullptr && !post_ops->steps.empty()
                          ? std::get_if<Unary>(&post_ops->steps.back())
                          : std::get_if<Unary>(&op);
  return last != nullptr &&
         (last->kind == UnaryKind::kRelu || (last->kind == UnaryKind::kClip && last->alpha == 0));
}

// It packs the weights in a form of its own. Without zeros to skip, that is not worth a second copy
// beside the one that serves any number of rows.
Ranked SparseRow(const SimdLayer& layer, const Node& node) {
  const bool is_worth_it = IsRectified(node.input(0)) || !simd::SuitsDirect(layer.problem);
  return {is_worth_it ? 0.6 : 1.1,
          {"sparse_row", [=] {
             return ToKernel(SimdKernelName("sparse_row"), layer,
                             simd::MakeSparseRow(layer.problem, layer.weights, SimdWidth()));
           }}};
}

std::vector<Ranked> RankLayer(const Node& node, Operands operands, Arithmetic arithmetic,
                              const KernelChoice& primitive) {
  std::vector<Ranked> ranked = {{1, primitive}};
  const std::optional<SimdLayer> layer = ToSimdLayer(node, operands);
  if (!layer) return ranked;
  if (layer->is_depthwise) {
    if (simd::SuitsDepthwise(layer->problem) && !layer->addend && operands[1].IsFinite())
      ranked.push_back(Depthwise(*layer));
    return ranked;
  }
  for (const WinogradTile tile : {WinogradTile::kLarge, WinogradTile::kSmall}) {
    if (simd::SuitsWinograd(layer->problem, tile))
      ranked.push_back(Winograd(*layer, tile, node, operands));
  }
  if (!layer->problem.is_plain()) return ranked;
  if (simd::SuitsSparseRow(layer->problem)) ranked.push_back(SparseRow(*layer, node));
  // The same choice for any number of rows, so that all plans share one packing.
  if (const auto compact = node.Is<Conv>() ? std::nullopt : CompactProduct(*layer, operands[1]))
    ranked.push_back({0.58, *compact});
  if (!simd::SuitsDirect(layer->problem)) return ranked;
  if (arithmetic == Arithmetic::kF32) {
    ranked.push_back(Direct(*layer, operands, arithmetic));
    return ranked;
  }
  const std::vector<Ranked> rounding = RankInBf16(*layer, node, operands);
  // Which layers are rounded decides the accuracy, so it is not left to timing.
  return LeastCost(rounding) < LeastCost(ranked) ? rounding : ranked;
}

std::optional<KernelChoice> OwnMaxPool(const Node& node, Operands operands) {
  if (!node.Is<Pool>() || node.As<Pool>().kind != PoolKind::kMax) return std::nullopt;
  const std::optional<ConvProblem> problem =
      ToProblem(node, node.As<Pool>().kernel, node.As<Pool>().window);
  if (!problem || !problem->is_plain() || problem->in_channels < simd::kPanel) return std::nullopt;
  return KernelChoice{
      "max_pool", [=, &node] {
        const SimdLayer layer = {.problem = *problem,
                                 .layout = Layout::ChannelsLast(node.output().rank()),
                                 .is_depthwise = true};
        Kernel kernel = ToLineKernel(SimdKernelName("max_pool"), layer,
                                     simd::MakeMaxPool(*problem, SimdWidth()));
        kernel.input_layouts.resize(1);
        return WithKernelForNonFinite(
            std::move(kernel), [&node, kept = std::vector(operands.begin(), operands.end())] {
              return plain::Prepare(node, kept);
            });
      }};
}

Kernel PrepareOwnLstm(const simd::LstmProblem& problem, const Node& node, Operands operands) {
  const auto packed = [&](size_t input) {
    return operands[input].Packed("gates", simd::LstmLayer::Pack);
  };
  const auto layer = std::make_shared<const simd::LstmLayer>(problem, packed(1), packed(2),
                                                             packed(3), SimdWidth());
  const auto run = [layer](bool finite, const Buffers& b) {
    layer->Run({FloatInput(b, 0), FloatInput(b, 4), FloatInput(b, 5), FloatOutput(b, 0),
                FloatOutput(b, 1), FloatOutput(b, 2), finite},
               b.scratch);
  };
  Kernel kernel = WithCarefulPath(LoopKernel(SimdKernelName("lstm"), RowMajorInputs(node),
                                             RowMajorOutputs(node), std::bind_front(run, true)),
                                  std::bind_front(run, false));
  std::fill_n(kernel.input_layouts.begin() + 1, 3, std::nullopt);
  kernel.scratch_bytes = layer->scratch_bytes();
  return kernel;
}

std::vector<Ranked> RankLstm(const Node& node, Operands operands, const KernelChoice& primitive) {
  const Shape& x = node.input(0).shape();
  const simd::LstmProblem problem = {x[0], x[1], x[2], node.output().shape()[2]};
  const bool has_constants = operands[1].constant && operands[2].constant && operands[3].constant;
  if (!has_constants || !simd::LstmLayer::Suits(problem)) return {{1, primitive}};
  return {
      {1, primitive},
      {kOwnKernelCost, {"lstm", [=, &node] { return PrepareOwnLstm(problem, node, operands); }}}};
}

}  // namespace

std::vector<KernelChoice> ListChoices(const Node& node, Operands operands, Arithmetic arithmetic,
                                      const KernelChoice& primitive) {
  if (const std::optional<KernelChoice> table = CompactTable(node, operands))
    return {*table, primitive};
  if (!onednn::HasInstructionSet("avx2") || !onednn::Suits(node)) return {primitive};
  for (const auto find : {ChannelMeans, ChannelScale, OwnMaxPool, ActivationOfNorm}) {
    if (const std::optional<KernelChoice> found = find(node, operands)) return {*found, primitive};
  }
  std::vector<Ranked> ranked = node.Is<Lstm>() ? RankLstm(node, operands, primitive)
                                               : RankLayer(node, operands, arithmetic, primitive);
  std::ranges::stable_sort(ranked, {}, &Ranked::cost);
  std::vector<KernelChoice> choices;
  std::ranges::transform(ranked, std::back_inserter(choices), &Ranked::choice);
  return choices;
}

}  // namespace netparity::cpu
