// Adds nodes to a draft as its opset spells them, now and then with a twist that must stop a rule.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/generator/onnx/draft.h"
#include "check/generator/onnx/variants.h"

namespace netparity::onnx_generator {

using Names = std::vector<std::string>;

struct Operand {
  // Empty if it is left out, or is a constant that no node has read yet.
  std::string name;
  std::optional<Tensor> constant;
};

class Emitter {
 public:
  // Both outlive it. The nodes of a function cannot be seen from outside, so they get no outputs.
  Emitter(Draft& draft, Dice& dice, bool is_function)
      : draft_(&draft),
        dice_(&dice),
        bodies_(1),
        is_function_(is_function),
        shows_one_in_(dice.OneIn(4) ? 2 : 20) {}

  const std::string& NameOf(Operand& operand);
  std::string AddInput(Port port);
  // Throws if the opset lacks it. `attributes` are in ONNX's syntax, without the brackets.
  Names AddNode(std::string type, std::string attributes, std::vector<Operand> operands,
                size_t results = 1);

  // The nodes between these two make up a graph, which the second gives in ONNX's syntax.
  void BeginBody();
  std::string EndBody(const std::string& inputs, std::vector<Operand> results);

  // Puts the nodes into the draft.
  void Finish(const Names& results);

 private:
  struct Body {
    std::string text;
    std::set<std::string> defined;
  };

  Names AddPlainNode(const std::string& type, const std::string& attributes, const Names& operands,
                     size_t results);

  Draft* draft_;
  Dice* dice_;
  std::vector<Body> bodies_;
  std::set<std::string> read_;
  bool is_function_;
  // Of its values, to a second reader.
  int64_t shows_one_in_;
  bool has_bodies_ = false;
};

}  // namespace netparity::onnx_generator
