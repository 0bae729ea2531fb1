#include "kernelgate/runtime/sim/hip/stream_races.h"

#include <memory>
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
  bool shares_shadow;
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
  std::unique_ptr<ShadowMemory> shadow;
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
  Footprint::Page unchecked = other.page;
  // The shadow has compared the two, and knows of flags and locks. But it keeps no coherent loads.
  if (use.shares_shadow && other.shares_shadow) {
    std::ranges::fill(unchecked.uses, Footprint::Masks());
    unchecked.uses[Footprint::kPolled] = other.page.uses[Footprint::kPolled];
  }
  std::optional<Conflict> conflict;
  use.page.FindConflict(unchecked, /*reads_poll_atomics=*/false, conflict);
  if (!conflict || conflict->severity == Conflict::kRepeats) return;
  throw Fault{conflict->DescribeBetweenStreams(DeviceMemory()) +
              use.Describe(conflict->access, conflict->site) +
              other.Describe(conflict->other_access, conflict->other_site)};
}

}  // namespace

ShadowMemory& SharedShadow() {
  if (TheKept().shadow == nullptr) TheKept().shadow = std::make_unique<ShadowMemory>();
  return *TheKept().shadow;
}

bool HasConcurrentAccesses(const Ancestry& ancestry) {
  return !ancestry.clock.Covers(TheKept().clock);
}

void CheckAgainstOtherStreams(const Ancestry& ancestry, const Accesses& accesses, bool keeps) {
  Kept& kept = TheKept();
  if (!RacesAreChecked() || (!keeps && !HasConcurrentAccesses(ancestry))) return;
  if (keeps) kept.clock.Advance(ancestry.chain, ancestry.number);
  for (const Footprint::Page& page : accesses.footprint().pages()) {
    if (!keeps && kept.pages.Find(page.address) == nullptr) continue;
    const KeptUse use = {ancestry.chain,         ancestry.number,
                         accesses.kernel,        accesses.name,
                         accesses.shares_shadow, WithoutPolls(page, accesses.kernel)};
    std::vector<KeptUse>& uses = kept.pages.At(page.address).uses;
    for (size_t i = uses.size(); i-- > 0;) {
      if (!ancestry.Follows(uses[i].chain, uses[i].number)) {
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
  if (TheKept().shadow != nullptr) TheKept().shadow->Forget(allocation);
}

void ForgetAccessesIf(const std::function<bool(const Clock& all_kept)>& is_settled) {
  Kept& kept = TheKept();
  if ((!kept.pages.pages().empty() || kept.shadow != nullptr) && is_settled(kept.clock)) kept = {};
}

}  // namespace kernelgate::sim
