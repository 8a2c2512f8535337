// Another version of a model, which is to be compared with it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/load.h"

namespace netparity {

class CandidateSource {
 public:
  // Reads it once. Of the options, only the init net and the extra outputs count, and an init net
  // beside the candidate wins.
  CandidateSource(const std::string& name, const LoadOptions& options);

  const Interface& interface() const { return source_.interface; }

  // Its inputs and outputs that are known to stand for others of the model's, with those.
  void SetKnownPairs(std::map<std::string, std::string> pairs) { known_ = std::move(pairs); }

  // Why its declarations refuse the model's inputs, if they do.
  std::optional<std::string> Misfit(const Model& model) const;

  // For each of its inputs, the model's name.
  using InputPairs = std::map<std::string, std::string>;
  using Import = std::function<Model(const Blueprint&, const ImportOptions&, const InputPairs&)>;

  // For the model's inputs. Its inputs and outputs take the model's names: by name where the two
  // agree, and otherwise by position. Throws if it cannot take those inputs.
  Model For(const Model& model, Trace* trace = nullptr, const Import& import = nullptr) const;

 private:
  // Of those that it must be given, and of those among `ours` that it may be given.
  std::vector<std::string> InputNames(const std::vector<std::string>& ours) const;

  std::string name_;
  LoadOptions options_;
  ModelSource source_;
  InputPairs known_;
  std::shared_ptr<WeightStore> store_ = std::make_shared<WeightStore>();
};

inline Model LoadCandidate(const std::string& name, const Model& model) {
  return CandidateSource(name, {}).For(model);
}

}  // namespace netparity
