#pragma once

#include <memory>
#include <string>

namespace netparity {

// Hands out "t", then "t#2", "t#3"... A name is never handed out twice.
class UniqueNames {
 public:
  UniqueNames();
  UniqueNames(const UniqueNames& other);
  UniqueNames(UniqueNames&& other) noexcept;
  UniqueNames& operator=(UniqueNames other) noexcept;
  ~UniqueNames();

  std::string Claim(const std::string& wanted);

 private:
  struct Claims;
  // Null until the first.
  std::unique_ptr<Claims> claims_;
};

}  // namespace netparity
