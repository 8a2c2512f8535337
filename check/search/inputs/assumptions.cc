#include "check/search/inputs/assumptions.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "graph/error.h"

namespace netparity::search {
namespace {

using Json = nlohmann::json;

constexpr const char* kFormat = "netparity assumptions";
constexpr int kVersion = 1;
constexpr size_t kMostFileBytes = 1 << 20;

double ParseNumber(std::string_view text) {
  double number = 0;
  Require(absl::SimpleAtod(text, &number) && std::isfinite(number), "{:?} is not a finite number",
          text);
  return number;
}

void Narrow(std::optional<ValueRange>& range, std::string_view ends) {
  const std::vector<std::string_view> words = absl::StrSplit(ends, ',');
  Require(words.size() == 2, "expected [LOW,HIGH]");
  ValueRange both = {ParseNumber(words[0]), ParseNumber(words[1])};
  if (range) both = {std::max(both.low, range->low), std::min(both.high, range->high)};
  Require(both.low <= both.high, "that leaves no value");
  range = both;
}

std::vector<std::string> Texts(const Json& object, const char* key) {
  const Json list = object.value(key, Json::array());
  Require(list.is_array() && std::ranges::all_of(list, &Json::is_string),
          "{:?} must be a list of strings", key);
  return list;
}

void RequireOnly(const Json& object, const std::vector<std::string_view>& keys) {
  for (const auto& item : object.items()) {
    Require(std::ranges::count(keys, item.key()) > 0, "{:?} is no key here; there are: {}",
            item.key(), fmt::join(keys, ", "));
  }
}

Json Parse(std::string_view text) {
  // A repeated key would silently replace the first, and deep nesting is copied by recursion.
  constexpr int kDeepest = 4;
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    Require(depth <= kDeepest, "it is nested too deeply");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key)
      Require(keys.back().insert(parsed).second, "{:?} is given twice", parsed.get<std::string>());
    return true;
  };
  try {
    return Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    Fail("it is not JSON in UTF-8: {}", cause.substr(cause.find("] ") + 2));
  }
}

}  // namespace

void Assumptions::Assume(std::string_view text) {
  WithContext(fmt::format("the assumption {:?}", text), [&] {
    // A name may itself hold colons.
    const size_t colon = text.rfind(':');
    const bool has_name = colon != std::string_view::npos && colon > 0;
    std::string_view what = has_name ? absl::StripAsciiWhitespace(text.substr(colon + 1)) : "";
    Assumption& assumption = of[std::string(absl::StripAsciiWhitespace(text.substr(0, colon)))];
    if (what.ends_with(']') && absl::ConsumePrefix(&what, "[")) {
      Narrow(assumption.range, absl::StripSuffix(what, "]"));
    } else if (absl::ConsumePrefix(&what, "never=")) {
      assumption.never.insert(ParseNumber(what));
    } else {
      const bool denies = absl::ConsumePrefix(&what, "no-");
      const auto* trait = std::ranges::find(kTraitNames, what);
      Require(denies && trait != kTraitNames.end(),
              "expected NAME:[LOW,HIGH], NAME:never=VALUE, or NAME: and one of no-{}",
              fmt::join(kTraitNames, ", no-"));
      assumption.without.insert(static_cast<Trait>(trait - kTraitNames.begin()));
    }
  });
}

void Assumptions::AddJson(std::string_view text) {
  const Json json = Parse(text);
  Require(json.is_object() && json.value("format", Json()) == kFormat &&
              json.value("version", Json()).is_number_integer(),
          R"(it is no file of assumptions, which starts with {{"format": "{}", "version": {})",
          kFormat, kVersion);
  if (json.at("version") != kVersion) {
    FailUnsupported("its version is {}, and this netparity reads {}; upgrade netparity",
                    json.at("version").dump(), kVersion);
  }
  RequireOnly(json, {"format", "version", "assume", "accept"});
  for (const std::string& assumption : Texts(json, "assume")) Assume(assumption);
  const Json findings = json.value("accept", Json::array());
  Require(findings.is_array() && std::ranges::all_of(findings, &Json::is_object),
          R"("accept" must be a list like [{{"nodes": ["conv1"], "reason": "..."}}])");
  for (const Json& finding : findings) {
    RequireOnly(finding, {"nodes", "reason"});
    for (const std::string& node : Texts(finding, "nodes")) accepted.insert(node);
  }
}

void Assumptions::AddFile(const std::filesystem::path& path) {
  const std::string text = ReadFile(path, kMostFileBytes + 1);
  WithContext(path.string(), [&] {
    if (text.size() > kMostFileBytes) FailUnsupported("a file of assumptions may have up to 1 MiB");
    AddJson(text);
  });
}

std::filesystem::path AssumptionsBeside(const std::filesystem::path& model) {
  return std::filesystem::path(model).replace_extension(".netparity.json");
}

}  // namespace netparity::search
