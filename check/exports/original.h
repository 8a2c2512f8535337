// The program that a file was exported from: a PyTorch module, in the process that started ours.
//
// Each question and each answer is one line of JSON on a socket, and arrays go through a folder.
// python/netparity/_exports/server.py is the other end, and is always of the same release.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/search/contest.h"

namespace netparity {

class Original {
 public:
  // It does not close the socket.
  explicit Original(int socket);

  struct Description {
    std::string name;
    // How a user repeats a check.
    std::string repeat;
    // By input, what its signature calls that.
    ByName<std::string> parameters;
    // Its results that the file has no output for.
    std::vector<std::string> missing_outputs;
    // The whole numbers that its code could compare a size with.
    Ints sizes;
  };
  const Description& description() const { return description_; }

  // Gives its results under the names of the file's outputs, or none if it refuses the inputs.
  std::optional<NamedTensors> Run(const NamedTensors& inputs, bool exact) const;

  // Inputs like the examples, on which its branches go other ways.
  std::vector<search::Suggestion> Suggest() const;

  struct Showing {
    // It has no nodes if the import failed.
    const Graph* file;
    const Trace* trace;
    NamedTensors inputs;
  };
  // Lines the file's values up with its own, on the witness and on inputs where the two may agree.
  void Place(const Showing& witness, const Showing& usual, Blame& blame) const;

  // Adds notes and doubts about what the runs so far have not covered.
  void Conclude(CheckResult& result) const;

 private:
  int socket_;
  Description description_;
};

}  // namespace netparity
