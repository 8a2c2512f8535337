#include "kernels/backend.h"

#include <gtest/gtest.h>

namespace netparity::test {
namespace {

TEST(SupportTest, NoIsNoEvenWithoutAReason) {
  EXPECT_TRUE(Support::Yes());
  EXPECT_FALSE(Support::No(""));
  EXPECT_NE(Support::No("").reason(), "");
}

}  // namespace
}  // namespace netparity::test
