#include "benchmarks/fastrnns/onednn_lstm.h"

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/custom_function.h>

#include <array>
#include <cstdint>
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>
#include <vector>

namespace netparity::bench {
namespace {

using Desc = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

constexpr auto kF32 = dnnl::memory::data_type::f32;
constexpr auto kForwards = dnnl::rnn_direction::unidirectional_left2right;

const dnnl::engine& Engine() {
  static const dnnl::engine kEngine(dnnl::engine::kind::cpu, 0);
  return kEngine;
}

dnnl::memory Wrap(const Desc& desc, const at::Tensor& tensor) {
  return {desc, Engine(), tensor.data_ptr()};
}

void Reorder(dnnl::memory from, dnnl::memory to) {
  dnnl::reorder(from, to).execute(dnnl::stream(Engine()), from, to);
}

// The operands, in the order of OneDnnLstm's, and then the results.
enum Role : std::uint8_t {
  kX,
  kH,
  kC,
  kWeights,
  kStateWeights,
  kBias,
  kY,
  kLastH,
  kLastC,
  kWorkspace
};

struct Layer {
  explicit Layer(const variable_list& t) {
    const int64_t steps = t[kX].size(0);
    const int64_t batch = t[kX].size(1);
    const int64_t hidden = t[kH].size(1);
    const Desc state({1, 1, batch, hidden}, kF32, Tag::ldnc);
    given = {Desc({steps, batch, t[kX].size(2)}, kF32, Tag::tnc),
             state,
             state,
             Desc({1, 1, t[kX].size(2), 4, hidden}, kF32, Tag::ldgoi),
             Desc({1, 1, hidden, 4, hidden}, kF32, Tag::ldgoi),
             Desc({1, 1, 4, hidden}, kF32, Tag::ldgo),
             Desc({steps, batch, hidden}, kF32, Tag::tnc),
             state,
             state};
    offered = given;
    for (const Role role : {kWeights, kStateWeights})
      offered[role] = Desc(given[role].get_dims(), kF32, Tag::any);
    const auto& d = offered;
    forward = {Engine(),  dnnl::prop_kind::forward_training,
               kForwards, d[0],
               d[1],      d[2],
               d[3],      d[4],
               d[5],      d[6],
               d[7],      d[8]};
  }

  // Everything that the forward pass reads and writes, with the weights as this primitive wants
  // them.
  std::unordered_map<int, dnnl::memory> Arguments(const dnnl::primitive_desc& primitive,
                                                  const variable_list& t) const {
    constexpr std::array kIds = {
        DNNL_ARG_SRC_LAYER,     DNNL_ARG_SRC_ITER,     DNNL_ARG_SRC_ITER_C,
        DNNL_ARG_WEIGHTS_LAYER, DNNL_ARG_WEIGHTS_ITER, DNNL_ARG_BIAS,
        DNNL_ARG_DST_LAYER,     DNNL_ARG_DST_ITER,     DNNL_ARG_DST_ITER_C};
    std::unordered_map<int, dnnl::memory> arguments = {
        {DNNL_ARG_WORKSPACE, Wrap(forward.workspace_desc(), t[kWorkspace])}};
    for (size_t role = 0; role < kIds.size(); ++role) {
      dnnl::memory& memory = arguments[kIds[role]] = Wrap(given[role], t[role]);
      if (role != kWeights && role != kStateWeights) continue;
      memory = {primitive.query_md(dnnl::query::exec_arg_md, kIds[role]), Engine()};
      Reorder(Wrap(given[role], t[role]), memory);
    }
    return arguments;
  }

  std::array<Desc, kWorkspace> given;
  std::array<Desc, kWorkspace> offered;
  dnnl::lstm_forward::primitive_desc forward;
};

// Autograd asks for these two names.
struct Function : torch::autograd::Function<Function> {
  static variable_list forward(AutogradContext* context, at::TensorList operands) {
    variable_list t;
    for (const at::Tensor& operand : operands) t.push_back(operand.contiguous());
    const Layer layer(t);
    t.insert(t.end(), {t[kX].new_empty(layer.given[kY].get_dims()), t[kH].new_empty(t[kH].sizes()),
                       t[kC].new_empty(t[kC].sizes()),
                       at::empty({static_cast<int64_t>(layer.forward.workspace_desc().get_size())},
                                 at::kByte)});
    dnnl::lstm_forward(layer.forward)
        .execute(dnnl::stream(Engine()), layer.Arguments(layer.forward, t));
    context->save_for_backward(t);
    return {t[kY], t[kLastH], t[kLastC]};
  }

  static variable_list backward(AutogradContext* context, const variable_list& of_results) {
    constexpr std::array kIds = {
        DNNL_ARG_DIFF_SRC_LAYER,     DNNL_ARG_DIFF_SRC_ITER,     DNNL_ARG_DIFF_SRC_ITER_C,
        DNNL_ARG_DIFF_WEIGHTS_LAYER, DNNL_ARG_DIFF_WEIGHTS_ITER, DNNL_ARG_DIFF_BIAS,
        DNNL_ARG_DIFF_DST_LAYER,     DNNL_ARG_DIFF_DST_ITER,     DNNL_ARG_DIFF_DST_ITER_C};
    const variable_list t = context->get_saved_variables();
    const Layer layer(t);
    const auto& d = layer.offered;
    const dnnl::lstm_backward::primitive_desc primitive(
        Engine(), dnnl::prop_kind::backward, kForwards, d[0], d[1], d[2], d[3], d[4], d[5], d[6],
        d[7], d[8], d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7], d[8], layer.forward);
    auto arguments = layer.Arguments(primitive, t);
    variable_list gradients;
    for (size_t role = 0; role < kIds.size(); ++role) {
      const Desc desc = primitive.query_md(dnnl::query::exec_arg_md, kIds[role]);
      // It adds to those of the operands.
      gradients.push_back(
          role < kY ? t[kX].new_zeros({static_cast<int64_t>(desc.get_size() / sizeof(float))})
                    : of_results[role - kY].contiguous());
      arguments[kIds[role]] = Wrap(desc, gradients.back());
    }
    dnnl::lstm_backward(primitive).execute(dnnl::stream(Engine()), arguments);
    variable_list results;
    for (size_t role = 0; role < kY; ++role)
      Reorder(arguments[kIds[role]],
              Wrap(layer.given[role], results.emplace_back(t[role].new_empty(t[role].sizes()))));
    return results;
  }
};

}  // namespace

std::vector<at::Tensor> OneDnnLstm(const at::Tensor& x, const at::Tensor& h, const at::Tensor& c,
                                   const at::Tensor& w_ih, const at::Tensor& w_hh,
                                   const at::Tensor& bias) {
  const variable_list operands = {x, h, c, w_ih, w_hh, bias};
  return Function::apply(at::TensorList(operands));
}

}  // namespace netparity::bench
