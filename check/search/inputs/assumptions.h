// What a user says of the inputs that their model meets, and the findings that they accept.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "check/data/inputs.h"

namespace netparity::search {

// Something that an input may have, and that a user can rule out.
enum class Trait : std::uint8_t {
  kNan,
  kZeros,
  kTiny,  // Nearer to 0 than kLeastOrdinary.
  kTies,  // Values that equal each other, a round number or a threshold.
  kEmptyRows,
  kHoles,
  kLeftPadding,
  kRightPadding,
  kOverride,
};
inline constexpr auto kTraitNames =
    std::to_array<std::string_view>({"nan", "zeros", "tiny", "ties", "empty-rows", "holes",
                                     "left-padding", "right-padding", "override"});
inline constexpr double kLeastOrdinary = 0.01;

struct Assumption {
  // Of an input's values, or of a dimension's sizes.
  std::optional<ValueRange> range;
  std::set<Trait> without;
  std::set<double> never;
};

struct Assumptions {
  // By the name of an input or a dimension.
  std::map<std::string, Assumption, std::less<>> of;
  // Nodes, and inputs or outputs whose declarations differ.
  std::set<std::string> accepted;

  // NAME:[LOW,HIGH], NAME:no-TRAIT or NAME:never=VALUE. Two ranges for one name both hold.
  void Assume(std::string_view text);
  // A file's text, as docs/formats.md describes it.
  void AddJson(std::string_view text);
  void AddFile(const std::filesystem::path& path);
};

// Where a model's own file of assumptions lies: model.netparity.json for model.onnx.
std::filesystem::path AssumptionsBeside(const std::filesystem::path& model);

}  // namespace netparity::search
