#include "tools/cli/reports/report_files.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <optional>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "jobs/destinations.h"
#include "models/file_format.h"
#include "tools/cli/reports/findings.h"
#include "tools/cli/requests.h"

namespace netparity::cli {
namespace {

namespace fs = std::filesystem;

struct ReportFile {
  const char* flag;
  std::string path;
  std::string (*of_check)(std::span<const SizeReport>);
  std::string (*of_error)(const std::string& model, const std::string& message);
};

std::vector<ReportFile> ReportFiles(const Flags& flags) {
  std::vector<ReportFile> files;
  if (flags.json) files.push_back({"--json", *flags.json, CheckJson, ErrorJson});
  if (flags.html) files.push_back({"--html", *flags.html, CheckHtml, ErrorHtml});
  if (flags.junit) files.push_back({"--junit", *flags.junit, CheckJunit, ErrorJunit});
  // Under `bazel test`, this is where the results of single cases go.
  const char* bazel_report = std::getenv("XML_OUTPUT_FILE");
  if (flags.command == "check" && bazel_report != nullptr && *bazel_report != 0)
    files.push_back({"XML_OUTPUT_FILE", bazel_report, CheckJunit, ErrorJunit});
  return files;
}

// Names in it may look like a model's text.
bool IsOurReport(const fs::path& file) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"{\n  \"schema\"", "<!DOCTYPE html>", "digraph netparity",
                                       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>"});
  const std::string head = ReadFile(file, 100);
  return std::ranges::any_of(kStarts, [&](auto start) { return head.starts_with(start); });
}

// A word that was meant as MODEL may follow the flag, so any other model is spared too.
void RequireFitForReport(const Flags& flags, std::string_view flag, const fs::path& target) {
  std::error_code error;
  if (IsStream(target) || !fs::is_regular_file(target, error)) return;
  jobs::RequireSparesSources(NamedFiles(flags), flag, target);
  Require(
      IsOurReport(target) || !MayHoldModelOrData(target),
      "{0} would overwrite {1}, which looks like a model or its data; {0} takes the name of the "
      "report to write",
      flag, target.string());
}

// Gives the first failure. What was written to a stream cannot be taken back.
std::exception_ptr WriteErrors(const Flags& flags, const std::string& message, bool is_final) {
  std::exception_ptr failure;
  for (const ReportFile& file : ReportFiles(flags)) {
    try {
      RequireFitForReport(flags, file.flag, file.path);
      if (is_final || !IsStream(file.path))
        WriteFile(file.path, file.of_error(flags.model, message));
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  return failure;
}

}  // namespace

void BeginReports(const Flags& flags) {
  if (const std::exception_ptr failure =
          WriteErrors(flags, "netparity was stopped before it had a result, or is still running",
                      /*is_final=*/false))
    std::rethrow_exception(failure);
  if (flags.dot) RequireFitForReport(flags, "--dot", *flags.dot);
}

void WriteErrorReports(const Flags& flags, const std::string& message) {
  WriteErrors(flags, message, /*is_final=*/true);
}

SizeReport ReportOn(const Flags& flags, const CheckedJob& check, double seconds) {
  return {.model = check.job.name,
          .verdict = check.result.verdict,
          .seconds = seconds,
          .environment = EnvironmentFields(check.job),
          .json = flags.json ? SizeJson(check) : "",
          .html = flags.html ? SizeHtml(check) : "",
          .junit = SizeJunit(check, seconds)};
}

void WriteCheckReports(const Flags& flags, std::span<const SizeReport> sizes) {
  for (const ReportFile& file : ReportFiles(flags)) WriteFile(file.path, file.of_check(sizes));
}

}  // namespace netparity::cli
