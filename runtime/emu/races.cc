#include "kernelgate/runtime/emu/races.h"

#include <cstring>
#include <utility>

namespace kernelgate::emu::internal {
namespace {

struct Conflict {
  RaceReporter report;
  Stamp earlier;
  Stamp later;
  Span span;
  char before[16];
};
// Of a longer write, only this many parts are judged.
constexpr int kMaxConflicts = 64;
Conflict conflicts[kMaxConflicts];

}  // namespace

void SuspectWrite(RaceReporter report, const Stamp& earlier, const Stamp& later, uintptr_t address,
                  size_t bytes) {
  if (unjudged_writes == kMaxConflicts) return;
  Conflict& conflict = conflicts[unjudged_writes++];
  conflict = {report, earlier, later, {address, bytes}, {}};
  std::memcpy(conflict.before, conflict.span.data(), bytes);
}

void JudgeWrites() {
  for (int i = 0, count = std::exchange(unjudged_writes, 0); i < count; ++i) {
    const Conflict& conflict = conflicts[i];
    if (std::memcmp(conflict.before, conflict.span.data(), conflict.span.bytes) != 0) {
      conflict.report(conflict.earlier, conflict.later, conflict.span.begin);
    }
  }
}

}  // namespace kernelgate::emu::internal
