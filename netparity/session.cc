#include "netparity/session.h"

#include "netparity/engine.h"

namespace netparity {

State::State(std::shared_ptr<Engine> engine, const StateOptions& options)
    : engine_(std::move(engine)), sequence_(engine_->Start(options)) {}

State::State(State&&) noexcept = default;
State& State::operator=(State&&) noexcept = default;
State::~State() = default;

Tensor State::Feed(const std::vector<int64_t>& tokens) { return engine_->Feed(*sequence_, tokens); }
void State::Rewind(int64_t length) { sequence_->Rewind(length); }
int64_t State::length() const { return sequence_->length(); }
bool State::is_in_place() const { return sequence_->is_in_place(); }

Session::Session(const std::string& model, const SessionOptions& options)
    : engine_(std::make_shared<Engine>(model, options)) {}

NamedTensors Session::Run(const NamedTensors& inputs) const { return engine_->Run(inputs); }

void Session::Prepare(const NamedTensors& inputs) const { engine_->PlanFor(inputs); }

State Session::Start(const StateOptions& options) const { return {engine_, options}; }

SessionStatistics Session::statistics() const {
  const PlanCache::Counts counts = engine_->counts();
  return {counts.plans, counts.compilations, counts.packings};
}

}  // namespace netparity
