#include "benchmarks/common/runner.h"

#include <ATen/Context.h>
#include <ATen/ops/batch_norm.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/gradient_name.h"
#include "runtime/training.h"

namespace netparity::bench {
namespace {

class EagerRunner final : public Runner {
 public:
  EagerRunner(const Workload& workload, EagerFunction function, const EagerOptions& options)
      : function_(std::move(function)),
        options_(options),
        parameters_(workload.parameters),
        first_output_(workload.first_output().name) {
    for (const auto& [name, value] : workload.inputs)
      inputs_[name] = OnDevice(value).requires_grad_(std::ranges::count(parameters_, name) > 0);
  }

  void Forward() override {
    outputs_.clear();
    outputs_ = function_(inputs_);
    Wait();
  }

  void Backward() override {
    outputs_.at(first_output_).backward(gradient_, options_.retains_graph);
    // Taken away, so that the next pass does not pay for adding to them.
    for (const std::string& name : parameters_)
      gradients_[GradientName(name)] = std::exchange(inputs_.at(name).mutable_grad(), {});
    Wait();
  }

  void SetGradient(const Tensor& gradient) override {
    gradient_ = OnDevice(gradient);
    gradients_.clear();
    Wait();
  }

  NamedTensors Results() const override {
    NamedTensors results;
    for (const EagerTensors* tensors : {&outputs_, &gradients_}) {
      for (const auto& [name, value] : *tensors)
        results.emplace(name, libtorch::FromAten(value.detach()).Clone());
    }
    return results;
  }

 private:
  at::Tensor OnDevice(const Tensor& value) const {
    return libtorch::ToAten(value.ConvertedTo(Widened(value.dtype(), options_.precision)))
        .to(options_.device)
        .clone();
  }

  void Wait() const {
    if (options_.device.is_cuda()) at::detail::getCUDAHooks().deviceSynchronize(0);
  }

  EagerFunction function_;
  EagerOptions options_;
  std::vector<std::string> parameters_;
  std::string first_output_;
  EagerTensors inputs_;
  EagerTensors outputs_;
  at::Tensor gradient_;
  EagerTensors gradients_;
};

class CompiledRunner final : public Runner {
 public:
  explicit CompiledRunner(const Workload& workload)
      : first_output_(workload.first_output().name),
        training_(workload.graph, std::vector(workload.parameters.empty() ? 0 : 1, first_output_),
                  workload.parameters,
                  {.rewrite = {.backend = "onednn"}, .allow_fallback = false}) {
    training_.Feed(workload.inputs);
  }

  void Forward() override { training_.Forward(); }
  void Backward() override { training_.Backward(); }
  void SetGradient(const Tensor& gradient) override {
    training_.Feed({{GradientName(first_output_), gradient}});
  }
  NamedTensors Results() const override { return training_.Results(); }

 private:
  std::string first_output_;
  Training training_;
};

std::vector<at::Tensor> RunAsModule(const Node& node, const std::vector<at::Tensor>& args,
                                    bool training, EagerTensors& outputs) {
  if (node.Is<BatchNorm>()) {
    for (size_t i = 3; training && i < args.size(); ++i) outputs[node.input(i).name()] = args[i];
    return {at::batch_norm(args[0], args[1], args[2], args[3], args[4], training, /*momentum=*/0.1,
                           node.As<BatchNorm>().epsilon, at::globalContext().userEnabledCuDNN())};
  }
  const bool in_place = node.op() == Op(Unary{UnaryKind::kRelu}) &&
                        node.input(0).producer().is_computed() && node.input(0).use_count() == 1;
  return in_place ? std::vector{args[0].relu_()} : libtorch::RunOp(node.op(), args);
}

}  // namespace

std::unique_ptr<Runner> MakeEagerRunner(const Workload& workload, EagerFunction function,
                                        const EagerOptions& options) {
  return std::make_unique<EagerRunner>(workload, std::move(function), options);
}

std::unique_ptr<Runner> MakeCompiledRunner(const Workload& workload) {
  // Both kinds of runner get LibTorch's number of threads.
  SetThreadCount(ThreadCount());
  return std::make_unique<CompiledRunner>(workload);
}

EagerFunction Eagerly(const Graph& graph, bool training) {
  return
      [graph = std::make_shared<const Graph>(graph.Clone()), training](const EagerTensors& inputs) {
        EagerTensors outputs;
        std::vector<at::Tensor> values(graph->value_id_limit());
        std::vector<size_t> reads(values.size());
        for (const Node& node : graph->nodes()) {
          if (!node.is_computed()) {
            values[node.output().id()] = inputs.at(node.name());
            continue;
          }
          std::vector<at::Tensor> args;
          for (const Value input : node.inputs()) {
            args.push_back(values[input.id()]);
            if (++reads[input.id()] == input.use_count()) values[input.id()].reset();
          }
          const std::vector<at::Tensor> results = RunAsModule(node, args, training, outputs);
          for (const Value output : node.outputs()) values[output.id()] = results[output.index()];
        }
        for (const auto& [name, value] : graph->outputs()) outputs[name] = values[value.id()];
        return outputs;
      };
}

}  // namespace netparity::bench
