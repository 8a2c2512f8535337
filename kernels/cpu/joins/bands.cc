// Each thread takes a run of the last layer's lines, a band at a time. For a band, each earlier
// layer tops up a window of its own result, in that thread's scratch. Where two threads' runs meet,
// both compute the lines that both need.

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <ranges>
#include <utility>

#include "kernels/cpu/joins/joins.h"
#include "kernels/loops/strided_loop.h"

namespace netparity::cpu {
namespace {

// The second cache holds both, on all processors that have AVX2 and 512 KB of it.
constexpr size_t kWindowBytes = 256 << 10;
constexpr size_t kMostWeightBytes = 256 << 10;
// Less than this for each thread would have stayed in the cache anyway.
constexpr size_t kLeastInnerBytes = 128 << 10;
// Of a layer's lines.
constexpr double kMostRepeatedShare = 0.1;
constexpr size_t kMostSteps = 8;

using Stages = std::vector<const LineWork*>;

struct Range {
  int64_t first = 0;
  int64_t end = 0;
};

// The lines of `writer` that some lines of `reader` need.
Range LinesNeeded(const LineWork& writer, const LineWork& reader, Range lines) {
  const auto place = [&](int64_t line, int64_t offset) {
    const int64_t read = (line % reader.out.height * reader.stride) - reader.pad + offset;
    return ((line / reader.out.height * reader.in.height) +
            std::clamp<int64_t>(read, 0, reader.in.height)) *
           reader.in.line_floats;
  };
  return {place(lines.first, 0) / writer.out.line_floats,
          simd::CeilDiv(place(lines.end - 1, reader.reach), writer.out.line_floats)};
}

int64_t LineCount(const LineWork& stage) { return stage.images * stage.out.height; }

// Whether two neighbouring runs of lines would make the threads repeat too much.
bool RepeatsTooMuch(const Stages& stages, int threads) {
  const LineWork& last = *stages.back();
  if (LineCount(last) < threads) return true;
  for (int thread = 1; thread < threads; ++thread) {
    const int64_t cut = LineCount(last) * thread / threads;
    Range before = {cut - 1, cut};
    Range after = {cut, cut + 1};
    for (size_t i = stages.size() - 1; i > 0; --i) {
      before = LinesNeeded(*stages[i - 1], *stages[i], before);
      after = LinesNeeded(*stages[i - 1], *stages[i], after);
      const auto repeated = static_cast<double>((before.end - after.first) * (threads - 1));
      if (repeated > kMostRepeatedShare * static_cast<double>(LineCount(*stages[i - 1])))
        return true;
    }
  }
  return false;
}

class Bands {
 public:
  Bands(Stages stages, int threads) : stages_(std::move(stages)), threads_(threads) {
    // A band is whole lines of the last layer that has windows, or the layers before it would
    // often have nothing to add.
    const auto windowed = std::ranges::find_if(
        std::views::reverse(stages_),
        [](const LineWork* stage) { return stage->reach > 1 || stage->stride > 1; });
    const int64_t lines = LineCount(*stages_.back());
    constexpr int64_t kLeastRows = 48;
    const bool has_windows = windowed != std::views::reverse(stages_).end();
    unit_ = has_windows ? std::max<int64_t>(lines / LineCount(**windowed), 1) : 1;
    const int64_t most = simd::CeilDiv(lines, threads_);
    band_ = std::min(has_windows ? 2 * unit_ : kLeastRows, most);
    for (const int64_t step = band_;
         band_ < most && Sum(WindowSizes(band_ + step)) <= kWindowBytes;)
      band_ += step;
    window_bytes_ = WindowSizes(band_);
    for (const LineWork* stage : stages_)
      own_bytes_ = std::max(own_bytes_, AlignedSize(stage->scratch_bytes));
  }

  size_t scratch_bytes() const { return threads_ * ThreadBytes(); }

  // One thread's.
  struct Worker {
    std::vector<Buffers> buffers;
    std::vector<float*> windows;
    std::vector<Range> held;
    std::vector<Range> needed;
  };

  Worker MakeWorker(std::vector<Buffers> buffers, int thread) const {
    Worker worker = {std::move(buffers),
                     {},
                     std::vector<Range>(stages_.size()),
                     std::vector<Range>(stages_.size())};
    auto* room = static_cast<std::byte*>(worker.buffers[0].scratch) + (thread * ThreadBytes());
    for (Buffers& own : worker.buffers) own.scratch = room;
    room += own_bytes_;
    for (const size_t bytes : window_bytes_) {
      worker.windows.push_back(reinterpret_cast<float*>(room));
      room += bytes;
    }
    return worker;
  }

  void Run(std::vector<Worker>& workers) const {
    ParallelForEach(threads_, threads_, [&](int64_t part, int /*thread*/) {
      Worker& worker = workers[part];
      std::ranges::fill(worker.held, Range());
      const int64_t end = Cut(part + 1);
      for (int64_t first = Cut(part); first < end; first += band_)
        RunBand(worker, {first, std::min(first + band_, end)});
    });
  }

 private:
  static size_t Sum(const std::vector<size_t>& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), size_t{0});
  }

  size_t ThreadBytes() const { return own_bytes_ + Sum(window_bytes_); }

  int64_t Cut(int64_t part) const {
    const int64_t lines = LineCount(*stages_.back());
    return part == threads_ ? lines : lines / unit_ * part / threads_ * unit_;
  }

  // Enough for each layer but the last, wherever the band lies.
  std::vector<size_t> WindowSizes(int64_t lines) const {
    std::vector<size_t> sizes(stages_.size() - 1);
    for (size_t i = stages_.size() - 1; i > 0; --i) {
      const LineWork& reader = *stages_[i];
      const int64_t line_floats = stages_[i - 1]->out.line_floats;
      // The last lines of an image may be read by no window.
      const int64_t skipped =
          std::max<int64_t>(reader.in.height - (reader.out.height * reader.stride), 0);
      const int64_t read = ((lines - 1) * reader.stride) + reader.reach +
                           (skipped * simd::CeilDiv(lines - 1, reader.out.height));
      lines = simd::CeilDiv(read * reader.in.line_floats, line_floats) +
              (reader.in.line_floats % line_floats == 0 ? 0 : 1);
      lines = std::min(lines, LineCount(*stages_[i - 1]));
      sizes[i - 1] = AlignedSize(lines * line_floats * sizeof(float));
    }
    return sizes;
  }

  // Moves a layer's window to those lines, and gives the ones that it lacks.
  Range Slide(Worker& worker, size_t stage, Range wanted) const {
    const Range held = std::exchange(worker.held[stage], wanted);
    const int64_t floats = stages_[stage]->out.line_floats;
    const int64_t dropped = wanted.first - held.first;
    const int64_t kept =
        dropped < 0 ? 0 : std::max<int64_t>(std::min(held.end, wanted.end) - wanted.first, 0);
    float* window = worker.windows[stage];
    if (kept > 0 && dropped > 0)
      std::memmove(window, window + (dropped * floats), kept * floats * sizeof(float));
    // Its writer and its reader address it as if it were the whole value.
    float* origin = window - (wanted.first * floats);
    worker.buffers[stage].outputs[0] = origin;
    worker.buffers[stage + 1].inputs[stages_[stage + 1]->input] = origin;
    return {wanted.first + kept, wanted.end};
  }

  void RunBand(Worker& worker, Range band) const {
    const size_t last = stages_.size() - 1;
    worker.needed[last] = band;
    for (size_t i = last; i > 0; --i) {
      const Range lines = worker.needed[i];
      worker.needed[i - 1] =
          lines.first < lines.end
              ? Slide(worker, i - 1, LinesNeeded(*stages_[i - 1], *stages_[i], lines))
              : Range();
    }
    for (size_t i = 0; i <= last; ++i) {
      const auto [first, end] = worker.needed[i];
      if (first < end) stages_[i]->run(worker.buffers[i], first, end);
    }
  }

  Stages stages_;
  int threads_;
  // In lines of the last layer. Threads' runs are whole units.
  int64_t unit_;
  int64_t band_;
  std::vector<size_t> window_bytes_;
  size_t own_bytes_ = 0;
};

}  // namespace

std::optional<Join> JoinInBands(Stretch stretch) {
  const int threads = ThreadLimit();
  Stages stages;
  size_t weight_bytes = 0;
  while (stages.size() < kMostSteps && stretch.Next() != nullptr) {
    const std::optional<LineWork>& next = SketchOf(*stretch.Next())->lines;
    if (!next) break;
    if (!stages.empty() &&
        (!next->reads_lines || !stretch.FeedsOnly(next->input) ||
         stretch.taken().back()->outputs[0].type.byte_size() < kLeastInnerBytes * threads))
      break;
    weight_bytes += next->weight_bytes;
    stages.push_back(&*next);
    if (weight_bytes > kMostWeightBytes || RepeatsTooMuch(stages, threads)) {
      stages.pop_back();
      break;
    }
    stretch.TakeNext();
  }
  if (stages.size() < 2) return std::nullopt;
  const auto bands = std::make_shared<const Bands>(stages, threads);
  const auto bind = [bands, threads, steps = stretch.taken(),
                     inputs = stretch.Inputs()](const Buffers& whole) -> BoundKernel {
    std::vector<Buffers> buffers;
    buffers.reserve(steps.size());
    for (const Step* step : steps) buffers.push_back(BuffersOf(*step, inputs, whole));
    std::vector<Bands::Worker> workers;
    workers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread)
      workers.push_back(bands->MakeWorker(buffers, thread));
    return [bands, workers](Data /*data*/) mutable { bands->Run(workers); };
  };
  Join join = stretch.ToJoin(bands->scratch_bytes(), bind);
  stretch.AllowOverwrite(*stretch.taken().back(), join);
  return join;
}

}  // namespace netparity::cpu
