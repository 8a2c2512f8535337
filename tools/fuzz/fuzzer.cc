// libFuzzer's entry points: fuzzer TARGET [libFuzzer's flags] [files to replay]

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/file.h"
#include "graph/error.h"
#include "tools/fuzz/mutator.h"
#include "tools/fuzz/targets.h"

namespace netparity::fuzz {

namespace {

const Target* chosen = nullptr;

// Takes the target's name from the arguments, and puts a folder of its seeds in its place.
void Initialize(std::span<char*> arguments) {
  const std::string_view name = arguments.size() > 1 ? arguments[1] : "";
  const auto found = std::ranges::find(Targets(), name, &Target::name);
  if (found == Targets().end()) {
    std::cerr << fmt::format("the first argument must be one of {}\n",
                             fmt::join(std::views::transform(Targets(), &Target::name), ", "));
    std::quick_exit(2);
  }
  chosen = &*found;
  const std::vector<std::string> seeds = chosen->seeds();
  if (const char* caller = std::getenv("BUILD_WORKING_DIRECTORY"))
    std::filesystem::current_path(caller);
  static std::string corpus = fmt::format("fuzz_corpus/{}", name);
  for (size_t i = 0; i < seeds.size(); ++i)
    WriteFile(fmt::format("{}/seed-{}", corpus, i), seeds[i]);
  // With files to replay, libFuzzer takes no folder.
  static std::string nothing = "-verbosity=1";
  const auto is_file = [](const char* word) { return std::filesystem::is_regular_file(word); };
  arguments[1] = (std::ranges::any_of(arguments.subspan(2), is_file) ? nothing : corpus).data();
}

}  // namespace

}  // namespace netparity::fuzz

// NOLINTBEGIN(readability-non-const-parameter,misc-use-internal-linkage): libFuzzer's signatures.
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  netparity::fuzz::Initialize({*argv, static_cast<size_t>(*argc)});
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  netparity::fuzz::Accepts(*netparity::fuzz::chosen, {reinterpret_cast<const char*>(data), size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (seed % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  netparity::Random random(seed);
  return netparity::fuzz::Mutated({data, data + size}, random)
      .copy(reinterpret_cast<char*>(data), most);
}
}
// NOLINTEND(readability-non-const-parameter,misc-use-internal-linkage)
