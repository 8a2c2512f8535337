#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "formats/model.h"

namespace netparity::onnx {

// Saves some of a file's nodes as a model of their own. They stay exactly as the file spells them,
// since another runtime's fault may depend on the spelling.
class Excerpts {
 public:
  // Runs the whole model on the reference, to learn every value. `inputs` has all of its inputs.
  Excerpts(const std::filesystem::path& path, const NamedTensors& inputs,
           const std::vector<std::string>& extra_outputs = {});
  ~Excerpts();
  Excerpts(const Excerpts&) = delete;
  Excerpts& operator=(const Excerpts&) = delete;

  // As reports name them, in an order in which they can run.
  const std::vector<std::string>& node_names() const;
  // Its own or, if it calls a function, those in that.
  std::set<std::string> OperatorTypes(size_t node) const;

  // `nodes` are ascending positions in node_names(). What they read from other nodes becomes an
  // initializer if it is constant, and otherwise an input; the values of those are returned. Values
  // go by their ShortName.
  NamedTensors Save(const std::vector<size_t>& nodes, const std::filesystem::path& path) const;

 private:
  struct Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace netparity::onnx
