#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "graph/testing/flags.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (!netparity::test::ParseFlags({argv + 1, argv + argc})) return 2;
  return RUN_ALL_TESTS();
}
