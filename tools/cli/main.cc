#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "graph/error.h"
#include "kernels/libtorch/allocator.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/endings.h"
#include "tools/cli/reports/environment.h"
#include "tools/cli/reports/report_files.h"
#include "tools/cli/terminal.h"

namespace netparity::cli {
namespace {

// The flags of these groups make up Flags::method.
constexpr const char* kCompiling = "Compiling";
constexpr const char* kJudging = "Judging";

constexpr const char* kSearching = "Searching";

constexpr int kMostGraphs = 1000000000;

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
  AddRepeated(command, "--decoder", flags.decoder_roles,
              "Correct a language model's roles, as in tokens=ids or cache=k_in:k_out; or none")
      ->type_name("ROLE=NAME");
}

void AddCompileFlags(CLI::App& command, Flags& flags) {
  constexpr int kMostThreads = 1024;
  command.option_defaults()->group(kCompiling);
  command.add_option("--backend", flags.backend, "onednn by default; see `list backends`");
  command.add_flag("--no-fallback", flags.no_fallback,
                   "Exit 3 rather than compute on the reference");
  AddRepeated(command, "--passes", flags.passes, "Only these passes, in order")
      ->delimiter(',')
      ->type_name("A,B");
  AddRepeated(command, "--disable-pass", flags.disabled_passes, "Leave this pass out")
      ->delimiter(',')
      ->type_name("A");
  command.add_flag("--training", flags.training,
                   "Only place nodes, so that weights stay as they are");
  command
      .add_option("--precision", flags.precision,
                  "bf16 rounds the factors of convolutions and matrix products")
      ->check(CLI::IsMember({"f32", "bf16"}));
  command.add_option("--threads", flags.threads, "By default one for each core")
      ->check(CLI::Range(1, kMostThreads));
  command
      .add_option("--max-memory", flags.max_memory,
                  "Refuse a model whose tensors need more; 16GB by default")
      ->type_name("SIZE");
  command.add_option("--isa", flags.isa, "Cap the instruction set, at avx2 for example")
      ->type_name("NAME");
}

void AddTolerance(CLI::App& command, Flags& flags) {
  command
      .add_option("--atol", flags.atol, "Judge outputs by allclose with this absolute tolerance")
      ->group(kJudging);
  command
      .add_option("--rtol", flags.rtol, "Judge outputs by allclose with this relative tolerance")
      ->group(kJudging);
}

void AddJudgingFlags(CLI::App& command, Flags& flags) {
  command
      .add_option("--candidate-cmd", flags.candidate_command,
                  "Judge another runtime, through folders of NAME.npy")
      ->type_name("'CMD {model} {inputs} {outputs}'")
      ->group(kJudging);
  command
      .add_option("--optimizer-cmd", flags.optimizer_command,
                  "Judge another optimiser, which writes an ONNX file")
      ->type_name("'CMD {model} {optimized}'")
      ->excludes("--candidate-cmd")
      ->group(kJudging);
  command
      .add_option("--candidate-timeout", flags.candidate_timeout,
                  "Seconds that either command may take")
      ->check(CLI::PositiveNumber)
      ->capture_default_str()
      ->group(kJudging);
  AddTolerance(command, flags);
}

void AddKnown(CLI::App& command, Flags& flags) {
  AddRepeated(command, "--known", flags.known, "An earlier hunt, whose findings do not count")
      ->type_name("PATH");
}

void AddBudget(CLI::App& command, Flags& flags) {
  const auto add = [&](const char* name, std::optional<double>& value, double most,
                       const char* help) {
    command.add_option(name, value, help)
        ->check(CLI::Range(0.0, most))
        ->type_name("X")
        ->group("The loss of a CANDIDATE in low precision");
  };
  constexpr double kAny = 1e9;
  add("--min-cosine", flags.budget.least_cosine, 1, "Fail if an output's cosine is lower");
  add("--min-top1", flags.budget.least_top_share, 1,
      "Fail if a smaller share of rows keeps its largest element");
  add("--max-error", flags.budget.most_error, kAny, "Fail if an output's relative error is larger");
  add("--max-kl", flags.budget.most_divergence, kAny,
      "Fail if the mean KL divergence of the rows is larger");
  command
      .add_flag("--tuned-weights", flags.tuned_weights,
                "Accept weights that a method such as GPTQ has moved")
      ->group(kJudging);
}

void AddEffort(CLI::App& command, Flags& flags, double effort) {
  constexpr double kMostEffort = 1000;
  command
      .add_option("--search", flags.search,
                  "Multiply the budget of the search for inputs; 0 turns it off")
      ->check(CLI::Range(0.0, kMostEffort))
      ->type_name("FACTOR")
      ->group(kSearching);
  command.final_callback([&flags, effort] { flags.search = effort * flags.search.value_or(1); });
}

void AddSearchFlags(CLI::App& command, Flags& flags) {
  AddEffort(command, flags, 1);
  AddRepeated(command, "--assume", flags.assume,
              "Rule inputs out, as in x:[0,1], length:[1,128], mask:no-holes or ids:never=0")
      ->type_name("NAME:WHAT")
      ->group(kSearching);
  AddRepeated(command, "--accept", flags.accept, "Let a finding pass if all its nodes are accepted")
      ->type_name("NODE")
      ->group(kSearching);
  command
      .add_option("--assumptions", flags.assumptions,
                  "A file of both; by default NAME.netparity.json beside the model")
      ->type_name("FILE")
      ->group(kSearching);
}

void AddCandidate(CLI::App& command, Flags& flags) {
  command.add_option("CANDIDATE", flags.candidate,
                     "Another version of the model, in place of our own rewrite");
  AddJudgingFlags(command, flags);
}

Words MethodOf(const CLI::App& command) {
  Words words;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group() != kCompiling && option->get_group() != kJudging) continue;
    for (const std::string& value : option->results()) {
      words.push_back(option->get_name());
      if (option->get_expected_max() > 0) words.push_back(value);
    }
  }
  return words;
}

// After a usage error, the reports that were named are still to be told of it.
Flags ReportFlagsOf(const CLI::App& command) {
  const auto word = [&](const char* name) -> std::optional<std::string> {
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr || option->results().empty()) return std::nullopt;
    return option->results().back();
  };
  return {.command = command.get_name(),
          .model = word("MODEL").value_or(""),
          .init = word("--init"),
          .inputs = word("--inputs"),
          .examples = word("--examples"),
          .assumptions = word("--assumptions"),
          .json = word("--json"),
          .candidate = word("CANDIDATE"),
          .html = word("--html"),
          .junit = word("--junit")};
}

class CommandLine {
 public:
  CommandLine() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", [] {
      std::vector<std::string> lines;
      for (const auto& [name, version] : Versions())
        lines.push_back(fmt::format("{:<10} {}", name, version));
      return fmt::format("{}", fmt::join(lines, "\n"));
    });
    app_.footer(
        "Exit status: 0 done or equivalent, 1 mismatch, 2 bad usage or bad file, "
        "3 unsupported or inconclusive, 4 a backend or the candidate command failed.");

    CLI::App& check =
        AddModelCommand("check", "Compare a model's rewrite with the reference", CheckCommand);
    AddCandidate(check, flags_);
    AddBudget(check, flags_);
    AddSearchFlags(check, flags_);
    check
        .add_option("--witness", flags_.witness,
                    "Save the inputs of each finding as DIR/1, DIR/2...")
        ->type_name("DIR");
    check
        .add_option("--examples", flags_.examples,
                    "As --inputs, but the search only starts from these")
        ->type_name("PATH")
        ->group(kSearching);
    check.add_option("--original", flags_.original)->group("");
    check.add_option("--arrays", flags_.arrays)->group("");
    AddJson(check);
    check.add_option("--junit", flags_.junit, "Write a JUnit report")->type_name("FILE");

    check.add_option("--html", flags_.html, "Write a self-contained HTML report")
        ->type_name("FILE");

    CLI::App& reduce = AddModelCommand("reduce", "Shrink a failure to a small case", ReduceCommand);
    AddCandidate(reduce, flags_);
    AddSearchFlags(reduce, flags_);
    AddJson(reduce);
    reduce.add_option("-o,--out", flags_.outputs, "The folder for the case")
        ->type_name("DIR")
        ->required();

    CLI::App& strength = AddModelCommand(
        "strength", "Inject bugs, and count those that the check catches", StrengthCommand);
    strength.add_option("CANDIDATE", flags_.candidate,
                        "The model in low precision, to inject the bugs into that");
    strength.add_flag("--full", flags_.full,
                      "Give every bug a whole check, not only that of its site");
    AddSearchFlags(strength, flags_);
    AddJson(strength);

    CLI::App& fuzz = AddCommand("fuzz", "Check generated graphs", FuzzCommand);
    fuzz.add_option("--count", flags_.count, "How many")
        ->check(CLI::Range(1, kMostGraphs))
        ->capture_default_str();
    fuzz.add_option("--shards", flags_.shards, "Split the graphs into so many parts")
        ->check(CLI::PositiveNumber);
    fuzz.add_option("--shard", flags_.shard, "The part to check, counted from 0")
        ->check(CLI::NonNegativeNumber);
    fuzz.add_option("--seed", flags_.seed, "Seeds the graphs")->capture_default_str();
    fuzz.add_option("-o,--out", flags_.outputs,
                    "The folder for reduced cases; fuzz_cases by default")
        ->type_name("DIR");
    fuzz.add_option("--graphs", flags_.graphs,
                    "onnx makes it a hunt, as either command does; otherwise own")
        ->check(CLI::IsMember({"own", "onnx"}));
    fuzz.add_option("--minutes", flags_.minutes, "End a hunt after so long")
        ->check(CLI::PositiveNumber);
    fuzz.add_flag("--resume", flags_.resume, "Go on with the hunt in the folder");
    AddKnown(fuzz, flags_);
    AddJudgingFlags(fuzz, flags_);
    // Many graphs with a few inputs each find more than the reverse.
    AddEffort(fuzz, flags_, 0.2);
    AddJson(fuzz);
    AddCompileFlags(fuzz, flags_);
    // A hunt that is given a time goes on for that long.
    fuzz.parse_complete_callback([&] {
      if (flags_.minutes && fuzz.count("--count") == 0) flags_.count = kMostGraphs;
    });

    CLI::App& merge = AddCommand("merge", "Sum hunts and checks up on one page", MergeCommand);
    merge
        .add_option("PATH", flags_.parts,
                    "Folders of hunts or of Bazel's test logs, or JSON reports of checks")
        ->required();
    merge.add_option("-o,--out", flags_.outputs, "The folder for the merged hunt")
        ->type_name("DIR")
        ->required();
    AddKnown(merge, flags_);

    CLI::App& rewrite =
        AddModelCommand("rewrite", "Apply passes, check the result and save it", RewriteCommand);
    rewrite
        .add_option("-o,--out", flags_.outputs,
                    "NAME.onnx, NAME.txt for our text form, or a folder")
        ->type_name("OUT")
        ->required();
    AddTolerance(rewrite, flags_);
    AddJson(rewrite);
    rewrite
        .add_option("--format", flags_.format,
                    "Of a folder; onnx for an ONNX model, and otherwise caffe2")
        ->check(CLI::IsMember({"caffe2", "onnx"}));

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
    flags_.arguments.assign(argv + 1, argv + argc);
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      const bool names_no_command = argc > 1 && argv[1][0] != '-' && !commands_.contains(argv[1]);
      if (names_no_command) Fail("unknown command {}; see `netparity --help`", argv[1]);
      if (app_.exit(error) == 0) return kDone;
      for (const CLI::App* command : app_.get_subcommands())
        WriteErrorReports(ReportFlagsOf(*command), error.what());
      return kBadUsage;
    }
    const CLI::App& command = *app_.get_subcommands().front();
    flags_.command = command.get_name();
    flags_.method = MethodOf(command);
    BeginReports(flags_);
    return commands_.at(flags_.command)(flags_);
  }

  const Flags& flags() const { return flags_; }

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
    added.add_flag("--tune", flags_.tune, "Choose kernels by timing them, and keep the times");
    added
        .add_option("--tuning-file", flags_.tuning_file,
                    "Where --tune keeps them; in the cache folder by default")
        ->type_name("FILE")
        ->needs("--tune");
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
  // A command's own output follows the first line, and is marked so that it cannot pass for ours.
  std::string_view prefix = "netparity: ";
  for (const std::string_view line : absl::StrSplit(message, '\n', absl::SkipEmpty()))
    PrintLine(fmt::format("{}{}", std::exchange(prefix, "  | "), line), stderr);
  if (kind == ErrorKind::kBadInput) return kBadUsage;
  return kind == ErrorKind::kUnsupported ? kUnsupportedOrInconclusive : kBackendFailed;
}

// The reference makes and drops tensors of many megabytes. By default each would go back to the
// system, and a sixth of a check would be spent on page faults.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
}

// Of the exception that is being handled.
Error CurrentError() {
  constexpr std::string_view kOut = "out of memory";
  Error error(ErrorKind::kInternal, "");
  try {
    throw;
  } catch (const Error& ours) {
    error = ours;
  } catch (const std::bad_alloc&) {
    error = Error(ErrorKind::kUnsupported, std::string(kOut));
  } catch (const std::exception& other) {
    error = Error(ErrorKind::kInternal, other.what());
  }
  std::string message = error.what();
  if (error.kind() == ErrorKind::kInternal && IsShortOfMemory() &&
      message.find('\n') == std::string::npos)
    message = fmt::format("{}: {}", message, kOut);
  if (!message.ends_with(kOut)) return error;
  return {ErrorKind::kUnsupported, fmt::format("{}; {}", message, kMemoryAdvice)};
}

int Main(int argc, char** argv) {
  KeepFreedMemory();
  ReplaceLibTorchAllocator();
  CommandLine line;
  try {
    CleanUpAtAnyEnd();
    // `bazel run` starts us among the runfiles, but paths are meant from where it was called.
    if (const char* caller = std::getenv("BUILD_WORKING_DIRECTORY"))
      std::filesystem::current_path(caller);
    const int status = line.Run(argc, argv);
    FinishOutput();
    return status;
  } catch (const std::exception&) {
    const Error error = CurrentError();
    WriteErrorReports(line.flags(), error.what());
    return Report(error.what(), error.kind());
  }
}

}  // namespace
}  // namespace netparity::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only when no memory is left for a message.
int main(int argc, char** argv) {
  const int status = netparity::cli::Main(argc, argv);
  netparity::cli::ExpectExit();
  return status;
}
