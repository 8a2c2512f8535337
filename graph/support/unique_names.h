#pragma once

#include <string>
#include <unordered_map>

namespace netparity {

// Hands out "t", then "t#2", "t#3"... A name is never handed out twice.
class UniqueNames {
 public:
  std::string Claim(const std::string& wanted) {
    std::string name = wanted;
    while (!claims_.try_emplace(name, 1).second) {
      name = wanted + "#" + std::to_string(++claims_[wanted]);
    }
    return name;
  }

 private:
  std::unordered_map<std::string, int> claims_;
};

}  // namespace netparity
