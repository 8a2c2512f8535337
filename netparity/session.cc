#include "netparity/session.h"

#include "netparity/engine.h"

namespace netparity {

Session::Session(const std::string& model, const SessionOptions& options)
    : engine_(std::make_shared<Engine>(model, options)) {}

NamedTensors Session::Run(const NamedTensors& inputs) const { return engine_->Run(inputs); }

void Session::Prepare(const NamedTensors& inputs) const { engine_->PlanFor(inputs); }

SessionStatistics Session::statistics() const {
  const PlanCache::Counts counts = engine_->counts();
  return {counts.plans, counts.compilations, counts.packings};
}

}  // namespace netparity
