#include "jobs/inject_bugs.h"

#include "graph/error.h"

namespace netparity::jobs {

InjectedJob InjectBugs(const Request& request, bool full) {
  InjectedJob injected = {{LoadJob(request)}};
  Job& job = injected.clean.job;
  injected.clean.result = Judge(job);
  if (injected.clean.result.blame) return injected;
  injected.strength = WithContext(job.name, [&] {
    return MeasureStrength(job.model.graph, job.compile, {CheckOptionsOf(job), full});
  });
  return injected;
}

}  // namespace netparity::jobs
