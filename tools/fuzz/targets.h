// Every parser and importer, as a function of bytes. A small model that is read is also checked.

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netparity::fuzz {

struct Target {
  std::string_view name;
  // Valid inputs, from the runfiles.
  std::vector<std::string> (*seeds)();
  // Throws for an input that it refuses.
  void (*read)(std::string_view bytes);
};

std::span<const Target> Targets();

// Whether the input was accepted. Refusing it is fine too; any other failure is thrown.
bool Accepts(const Target& target, std::string_view bytes);

}  // namespace netparity::fuzz
