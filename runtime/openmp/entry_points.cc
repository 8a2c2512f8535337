#include "runtime/openmp/entry_points.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <utility>

#include "runtime/openmp/team.h"

namespace {

using netparity::Team;

// Where a thread stands in its innermost region.
struct Place {
  // Null if it is alone there.
  Team* team = nullptr;
  int index = 0;
  int size = 1;
  bool is_in_parallel = false;
  // 0 until it is set.
  int wanted = 0;
};

thread_local Place place;
std::mutex critical;

class ScopedPlace {
 public:
  explicit ScopedPlace(const Place& inner) : outer_(std::exchange(place, inner)) {}
  ~ScopedPlace() { place = outer_; }
  ScopedPlace(const ScopedPlace&) = delete;
  ScopedPlace& operator=(const ScopedPlace&) = delete;

 private:
  Place outer_;
};

int CountInEnvironment() {
  const char* set = std::getenv("OMP_NUM_THREADS");
  const std::string_view text = set != nullptr ? set : "";
  int count = 1;
  std::from_chars(text.begin(), text.end(), count);
  return std::max(count, 1);
}

}  // namespace

void GOMP_parallel(void (*work)(void*), void* data, unsigned threads, unsigned /*flags*/) {
  const Place outer = place;
  const int size = threads == 0 ? omp_get_max_threads() : static_cast<int>(threads);
  if (size == 1 || outer.is_in_parallel) {
    const ScopedPlace alone({.is_in_parallel = outer.is_in_parallel, .wanted = outer.wanted});
    work(data);
    return;
  }
  Team::Run(size, [&](Team& team, int index) {
    const ScopedPlace inner({&team, index, size, true, outer.wanted});
    work(data);
  });
}

void GOMP_barrier() {
  if (place.team != nullptr) place.team->Barrier();
}

void GOMP_critical_start() { critical.lock(); }
void GOMP_critical_end() { critical.unlock(); }

int omp_get_thread_num() { return place.index; }
int omp_get_num_threads() { return place.size; }
int omp_in_parallel() { return place.is_in_parallel ? 1 : 0; }

int omp_get_max_threads() {
  if (place.wanted == 0) place.wanted = CountInEnvironment();
  return place.wanted;
}

void omp_set_num_threads(int count) { place.wanted = std::max(count, 1); }
int omp_get_dynamic() { return 0; }
void omp_set_dynamic(int /*is_dynamic*/) {}
