// Keeps measured choices between runs, in the format that docs/formats.md describes.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/tuning/tuning.h"

namespace netparity {

inline constexpr int kTuningFileVersion = 1;

// "AMD EPYC (family 25, model 1)"
std::string ProcessorName();

// The part of a file that is for this processor, backend, instruction set and number of threads.
class TuningFile {
 public:
  // The file need not exist. What is stale or damaged is ignored, with a note.
  TuningFile(std::filesystem::path path, const Backend& backend);

  const Tuning& tuning() const { return tuning_; }
  const std::vector<std::string>& notes() const { return notes_; }

  // Keeps what other processes have added meanwhile. A file that cannot be read may be something
  // else altogether, and stays as it is.
  void Add(const Tuning& measured);

 private:
  std::filesystem::path path_;
  std::string machine_;
  std::string kernels_;
  Tuning tuning_;
  std::vector<std::string> notes_;
};

}  // namespace netparity
