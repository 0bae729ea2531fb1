// Sets the switch, and while tracing prints a line for each test:
//   trace NAME SECONDS MUTANT...
// A mutant's number is negative if its value never differed from the original's.

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <mutex>
#include <utility>

#include "gtest/gtest.h"
#include "kernelgate/benchmarks/mutation/switch.h"

namespace kernelgate::mutation {

int writable_active asm("kernelgate_active_mutant") = 0;

namespace {

class Tracer : public ::testing::EmptyTestEventListener {
 public:
  void Note(int number, Reach* so_far) {
    const std::lock_guard lock(mutex_);
    reached_[number] = so_far;
  }

  void OnTestStart(const ::testing::TestInfo& /*test*/) override { start_ = std::clock(); }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    std::printf("\ntrace %s.%s %f", test.test_suite_name(), test.name(),
                static_cast<double>(std::clock() - start_) / CLOCKS_PER_SEC);
    for (const auto& [number, reach] : std::exchange(reached_, {})) {
      const bool differed = std::exchange(*reach, Reach::kNone) == Reach::kOtherValue;
      std::printf(" %d", differed ? number : -number);
    }
    std::printf("\n");
  }

 private:
  std::mutex mutex_;
  std::map<int, Reach*> reached_;
  std::clock_t start_ = 0;
};

Tracer* const tracer = []() -> Tracer* {
  const char* number = std::getenv("KERNELGATE_MUTANT");
  writable_active = number == nullptr ? 0 : static_cast<int>(std::strtol(number, nullptr, 10));
  if (writable_active != kTracing) return nullptr;
  auto* listener = new Tracer;
  ::testing::UnitTest::GetInstance()->listeners().Append(listener);
  return listener;
}();

}  // namespace

void NoteReach(int number, Reach* so_far, bool differs) {
  const Reach reach = differs ? Reach::kOtherValue : Reach::kSameValue;
  if (reach <= *so_far) return;
  *so_far = reach;
  tracer->Note(number, so_far);
}

}  // namespace kernelgate::mutation
