// Loads a model once, and runs it at any shapes from any number of threads.
//
//   const Session session("model.onnx");
//   const NamedTensors outputs = session.Run({{"input_ids", ids}, {"attention_mask", mask}});
//
// It links no LibTorch. For each set of shapes it runs the very kernels that `netparity check`
// judges at those shapes. Faults throw netparity::Error.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/error.h"
#include "graph/tensor.h"

namespace netparity {

struct SessionOptions {
  // For each run. By default OMP_NUM_THREADS, or else one for each physical core within the
  // container's quota.
  std::optional<int> threads;
  // A plan is the model compiled for one set of shapes. Past this many, the one that has been idle
  // longest is dropped.
  size_t most_plans = 64;
  // By default the whole pipeline.
  std::optional<std::vector<std::string>> passes;
  std::vector<std::string> disabled_passes;
  bool bf16 = false;
  // One that `--tune` has written. Nodes that it does not know follow the fixed rule.
  std::optional<std::string> tuning_file;
  // Such as "winograd_4x4". A node that has no other kernel keeps its own.
  std::vector<std::string> disabled_kernels;
  // A Caffe2 init net; by default the one beside the predict net.
  std::optional<std::string> init;
  // For Start. These correct the guess at a decoder's inputs and outputs, as `--decoder` does.
  std::vector<std::string> decoder;
};

struct StateOptions {
  // The decoder's inputs that stay the same from step to step, such as an encoder's results.
  NamedTensors inputs;
  // The tokens that the cache has room for. Only those that it holds take memory. A longer sequence
  // moves it once into twice the room.
  int64_t capacity = 4096;
};

// One sequence of tokens in a language model, with its cache. It keeps its session alive, and one
// thread uses it at a time.
class State {
 public:
  State(State&&) noexcept;
  State& operator=(State&&) noexcept;
  ~State();

  // Adds the tokens, and gives the float32 logits of the next. If it throws, none has been added.
  Tensor Feed(const std::vector<int64_t>& tokens);
  // Forgets all but the first tokens.
  void Rewind(int64_t length);

  int64_t length() const;
  // If not, each step copies the cache and compiles a plan.
  bool is_in_place() const;

 private:
  friend class Session;
  State(std::shared_ptr<class Engine> engine, const StateOptions& options);

  std::shared_ptr<class Engine> engine_;
  std::unique_ptr<class Sequence> sequence_;
};

struct SessionStatistics {
  // In the cache now.
  size_t plans = 0;
  // These two count from the start.
  size_t plans_compiled = 0;
  size_t weights_packed = 0;
};

// Copies share their plans and weights.
class Session {
 public:
  // A built-in name, a file or a folder, as on the command line.
  explicit Session(const std::string& model, const SessionOptions& options = {});

  // The inputs are only read, and the outputs are the caller's to keep. They never depend on which
  // shapes came before. Random operators draw anew at each run, unless an input random_seed is
  // given.
  NamedTensors Run(const NamedTensors& inputs) const;

  // Compiles for such inputs, so that a later Run need not. It runs only as much of the model as
  // decides its shapes and branches.
  void Prepare(const NamedTensors& inputs) const;

  // For a language model with a cache. Any number of states may run at once.
  State Start(const StateOptions& options = {}) const;

  SessionStatistics statistics() const;

 private:
  std::shared_ptr<class Engine> engine_;
};

}  // namespace netparity
