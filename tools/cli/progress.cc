#include "tools/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <memory>
#include <string>
#include <string_view>

namespace netparity::cli {
namespace {

class Bar {
 public:
  Bar() = default;
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  ~Bar() {
    if (is_shown_) std::cerr << "\r\033[K" << std::flush;
  }

  void Show(std::string_view stage, double done) {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + std::chrono::milliseconds(100);
    is_shown_ = true;
    bar_.set_option(indicators::option::PostfixText{std::string(stage)});
    // At 100 it would end the line, and stay.
    bar_.set_progress(static_cast<size_t>(std::clamp(100 * done, 0.0, 99.0)));
  }

 private:
  using Clock = std::chrono::steady_clock;

  indicators::ProgressBar bar_{indicators::option::BarWidth{30},
                               indicators::option::ShowPercentage{true},
                               indicators::option::Stream{std::cerr}};
  Clock::time_point next_ = Clock::now() + std::chrono::seconds(1);
  bool is_shown_ = false;
};

}  // namespace

Progress TerminalProgress() {
  if (isatty(STDERR_FILENO) == 0) return CheckOptions().progress;
  return std::bind_front(&Bar::Show, std::make_shared<Bar>());
}

}  // namespace netparity::cli
