#include "graph/testing/property.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <sstream>

#include "graph/testing/flags.h"

namespace netparity::test {

void ForAll(int cases, const std::function<void()>& property) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  const std::string name = std::string(test.test_suite_name()) + "." + test.name();
  const rc::detail::TestParams params = {.seed = Flags().seed,
                                         .maxSuccess = cases * Flags().effort};
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{name, name}, params);
  if (result.is<rc::detail::SuccessResult>()) return;

  std::ostringstream report;
  if (result.is<rc::detail::FailureResult>()) {
    // The list of raw choices says less than the property's own notes.
    report << result.get<rc::detail::FailureResult>().description;
  } else {
    rc::detail::printResultMessage(result, report);
  }
  const char* target = std::getenv("TEST_TARGET");
  ADD_FAILURE() << report.str() << "\nReplay with: tools/bazel test "
                << (target != nullptr ? target : "TARGET") << " --test_filter='" << name
                << "' --test_arg=--seed=" << Flags().seed
                << " --test_arg=--effort=" << Flags().effort;
}

int64_t Pick(int64_t least, int64_t most) {
  // RapidCheck starts with small sizes, which a property with few cases would never outgrow.
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

Ints PickInts(int64_t count, int64_t least, int64_t most) {
  Ints values(count);
  for (int64_t& value : values) value = Pick(least, most);
  return values;
}

Ints PickPermutation(int64_t count) {
  Ints order = Iota(count);
  for (int64_t i = 0; i + 1 < count; ++i) std::swap(order[i], order[Pick(i, count - 1)]);
  return order;
}

uint64_t PickSeed() {
  return *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
}

void Assume(bool condition) { RC_PRE(condition); }

void Expect(bool condition, const std::string& otherwise) {
  if (!condition) RC_FAIL(otherwise);
}

void Note(const std::string& text) { RC_LOG(text); }

}  // namespace netparity::test
