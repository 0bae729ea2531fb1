#include "kernelgate/runtime/sim/hip/stream_races.h"

#include <string>
#include <vector>

#include "kernelgate/runtime/sim/code_object.h"
#include "kernelgate/runtime/sim/hip/runtime.h"
#include "kernelgate/runtime/sim/scheduler.h"

namespace kernelgate::sim {
namespace {

struct KeptUse {
  size_t chain;
  uint64_t number;
  const Kernel* kernel;
  const char* name;
  Footprint::Page page;

  std::string Describe(Access access, Site site) const {
    return std::string("\n  the ") + Noun(access) +
           (kernel == nullptr ? std::string(" of a ") + name
                              : " at " + DescribeInstruction(*kernel, site.instruction));
  }
};

// What races with a use also races with a later one that repeats it, so only the last is kept.
struct KeptPage {
  U64 address;
  std::vector<KeptUse> uses;
};

struct Kept {
  PageTable<KeptPage> pages;
  Clock clock;
};

// It is never destroyed, because a program may launch a kernel as it exits.
Kept& TheKept() {
  static auto& kept = *new Kept;
  return kept;
}

// It leaves out the reads that may rightly meet another launch's atomics.
Footprint::Page WithoutPolls(Footprint::Page page, const Kernel* kernel) {
  for (size_t line = 0; line < Footprint::Masks().size(); ++line) {
    // A compare-and-swap loop begins with a read.
    page.uses[Footprint::kRead][line] &= ~page.uses[Footprint::kAtomic][line];
  }
  if (kernel != nullptr && kernel->code_object->chip().hides_releases())
    page.uses[Footprint::kPolled] = {};
  return page;
}

void CheckUse(const KeptUse& use, const KeptUse& other) {
  if (!use.page.HasWrites() && !other.page.HasWrites()) return;
  std::optional<Conflict> conflict;
  use.page.FindConflict(other.page, /*reads_poll_atomics=*/false, conflict);
  if (!conflict || conflict->severity == Conflict::kRepeats) return;
  throw Fault{"race between streams on " + DeviceMemory().Describe(conflict->address) +
              ": a missing event or edge leaves these in no order" +
              use.Describe(conflict->access, conflict->site) +
              other.Describe(conflict->other_access, conflict->other_site)};
}

}  // namespace

void CheckAgainstOtherStreams(const Ancestry& ancestry, const Accesses& accesses, bool keeps) {
  Kept& kept = TheKept();
  if (!RacesAreChecked() || (!keeps && ancestry.clock.Covers(kept.clock))) return;
  const auto is_ordered = [&](const KeptUse& other) {
    return ancestry.clock.TimeOf(other.chain) >= other.number;
  };
  if (keeps) kept.clock.Advance(ancestry.chain, ancestry.number);
  for (const Footprint::Page& page : accesses.footprint().pages()) {
    if (!keeps && kept.pages.Find(page.address) == nullptr) continue;
    const KeptUse use = {ancestry.chain, ancestry.number, accesses.kernel, accesses.name,
                         WithoutPolls(page, accesses.kernel)};
    std::vector<KeptUse>& uses = kept.pages.At(page.address).uses;
    for (size_t i = uses.size(); i-- > 0;) {
      if (!is_ordered(uses[i])) {
        CheckUse(use, uses[i]);
      } else if (keeps && !uses[i].page.Subtract(use.page)) {
        uses.erase(uses.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    if (keeps) uses.push_back(use);
  }
}

void ForgetAllocation(Span allocation) {
  TheKept().pages.ForEachIn(allocation, [](KeptPage& page) { page.uses = std::vector<KeptUse>(); });
}

void ForgetAccessesIf(const std::function<bool(const Clock& all_kept)>& is_settled) {
  if (!TheKept().pages.pages().empty() && is_settled(TheKept().clock)) TheKept() = {};
}

}  // namespace kernelgate::sim
