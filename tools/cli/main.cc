#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "graph/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

// A flag that may be repeated, with one word each time.
template <typename T>
CLI::Option* AddRepeated(CLI::App& command, const char* name, T& words, const char* help) {
  return command.add_option(name, words, help)->allow_extra_args(false);
}

void AddModelFlags(CLI::App& command, Flags& flags) {
  command
      .add_option("MODEL", flags.model,
                  "A built-in name, an ONNX file, a Caffe2 predict net, a graph in text, or a "
                  "folder holding a model")
      ->required();
  command.option_defaults()->group("Model and inputs");
  command.add_option("--init", flags.init, "A Caffe2 init net")->type_name("FILE");
  command
      .add_option("--inputs", flags.inputs,
                  "A folder of NAME.npy or input_N.pb, an .npz, or a Caffe2 net of fills")
      ->type_name("PATH");
  command.add_option("--input-shapes", flags.input_shapes, "Shapes of generated inputs")
      ->type_name("NAME:[1,3,224,224]");
  AddRepeated(command, "--dim", flags.dims, "The size of a symbolic dimension")
      ->type_name("NAME=1,3");
  command.add_option("--val-range", flags.value_ranges, "Ranges of generated inputs")
      ->type_name("NAME:[LOW,HIGH]");
  command.add_option("--seed", flags.seed, "Seeds generated inputs and live weights")
      ->capture_default_str();
  command.add_option("--weights", flags.weights, "live: random biases and calibrated statistics")
      ->check(CLI::IsMember({"given", "live"}));
  AddRepeated(command, "--output", flags.extra_outputs, "Make this value an output too")
      ->type_name("NAME");
}

void AddCompileFlags(CLI::App& command, Flags& flags) {
  constexpr int kMostThreads = 1024;
  command.option_defaults()->group("Compiling");
  command.add_option("--backend", flags.backend, "See `list backends`")->capture_default_str();
  command.add_flag("--no-fallback", flags.no_fallback,
                   "Exit 3 rather than compute on the reference");
  AddRepeated(command, "--passes", flags.passes, "Only these passes, in order")
      ->delimiter(',')
      ->type_name("A,B");
  AddRepeated(command, "--disable-pass", flags.disabled_passes, "Leave this pass out")
      ->delimiter(',')
      ->type_name("A");
  command.add_option("--precision", flags.precision, "Only f32 is supported")
      ->check(CLI::IsMember({"f32", "bf16"}));
  command.add_option("--threads", flags.threads, "By default one for each core")
      ->check(CLI::Range(1, kMostThreads));
  command.add_option("--isa", flags.isa, "Cap the instruction set, at avx2 for example")
      ->type_name("NAME");
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.footer(
        "Exit status: 0 done or equivalent, 1 mismatch, 2 bad usage or bad file, "
        "3 unsupported or inconclusive, 4 a backend failed.");

    CLI::App& check =
        AddModelCommand("check", "Compare a model's rewrite with the reference", CheckCommand);
    check.add_option("--atol", flags_.atol, "Judge by allclose with this absolute tolerance");
    check.add_option("--rtol", flags_.rtol, "Judge by allclose with this relative tolerance");
    AddJson(check);
    check.add_option("--junit", flags_.junit, "Write a JUnit report")->type_name("FILE");

    CLI::App& run = AddModelCommand("run", "Run a model and save its outputs", RunCommand);
    run.add_option("--outputs", flags_.outputs, "Write each output as DIR/NAME.npy")
        ->type_name("DIR")
        ->required();

    CLI::App& inspect =
        AddModelCommand("inspect", "Show operators, shapes, fusions and placement", InspectCommand);
    inspect.add_flag("--explain", flags_.explain,
                     "Show where each pass fired, and why it declined");
    inspect.add_option("--dot", flags_.dot, "Write the graph for Graphviz")->type_name("FILE");
    AddJson(inspect);

    CLI::App& bench = AddModelCommand("bench", "Check a model, then time it against eager LibTorch",
                                      BenchCommand);
    bench.add_flag("--profile", flags_.profile, "Time each step");
    bench.add_option("--seconds", flags_.seconds, "How long to time for")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    AddJson(bench);

    AddCommand("list", "List what netparity knows", ListCommand)
        .add_option("TOPIC", flags_.topic)
        ->required()
        ->check(CLI::IsMember({"models", "passes", "backends", "ops"}));
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      const bool names_no_command = argc > 1 && argv[1][0] != '-' && !commands_.contains(argv[1]);
      if (names_no_command) Fail("unknown command {}; see `netparity --help`", argv[1]);
      return app_.exit(error) == 0 ? kDone : kBadUsage;
    }
    return commands_.at(app_.get_subcommands().front()->get_name())(flags_);
  }

 private:
  using Command = ExitStatus (*)(const Flags&);

  CLI::App& AddCommand(const char* name, const char* help, Command command) {
    commands_.emplace(name, command);
    return *app_.add_subcommand(name, help);
  }

  CLI::App& AddModelCommand(const char* name, const char* help, Command command) {
    CLI::App& added = AddCommand(name, help, command);
    AddModelFlags(added, flags_);
    AddCompileFlags(added, flags_);
    added.option_defaults()->group("Results");
    return added;
  }

  void AddJson(CLI::App& command) {
    command.add_option("--json", flags_.json, "Write a JSON report")->type_name("FILE");
  }

  CLI::App app_{"Rewrites a neural net for oneDNN, and shows that it still computes the same.",
                "netparity"};
  Flags flags_;
  std::map<std::string, Command> commands_;
};

int Report(std::string_view message, ErrorKind kind) {
  static_cast<void>(std::fflush(stdout));
  PrintLine(fmt::format("netparity: {}", message), stderr);
  if (kind == ErrorKind::kBadInput) return kBadUsage;
  return kind == ErrorKind::kUnsupported ? kUnsupportedOrInconclusive : kBackendFailed;
}

int Main(int argc, char** argv) {
  try {
    // `bazel run` starts us among the runfiles, but paths are meant from where it was called.
    if (const char* caller = std::getenv("BUILD_WORKING_DIRECTORY"))
      std::filesystem::current_path(caller);
    return CommandLine().Run(argc, argv);
  } catch (const Error& error) {
    return Report(error.what(), error.kind());
  } catch (const std::bad_alloc&) {
    return Report("out of memory", ErrorKind::kUnsupported);
  } catch (const std::exception& error) {
    return Report(error.what(), ErrorKind::kInternal);
  }
}

}  // namespace
}  // namespace netparity::cli

int main(int argc, char** argv) { return netparity::cli::Main(argc, argv); }
