#include "kernelgate/runtime/sim/isa/footprint.h"

#include <algorithm>

namespace kernelgate::sim {

Fault Conflict::Describe(const AddressSpace& memory, const char* other) const {
  return {std::string("global-memory race: nothing orders this ") + Noun(access) + " of " +
              memory.Describe(address) + " and another " + other + "'s " + Noun(other_access),
          other_site.instruction};
}

std::string Conflict::DescribeBetweenStreams(const AddressSpace& memory) const {
  return "race between streams on " + memory.Describe(address) +
         ": a missing event or edge leaves these in no order";
}

bool Footprint::Add(Use use, U64 line, U64 bytes, U64 changed, Site site) {
  Page& page = table_.At(line / kPageBytes * kPageBytes);
  const bool writes = use == kWritten || use == kAtomic;
  const bool was_written =
      (page.sites[kWritten].instruction | page.sites[kAtomic].instruction) != 0;
  if (page.sites[use].instruction == 0) page.sites[use] = site;
  page.uses[use][line % kPageBytes / kLineBytes] |= bytes;
  page.uses[kChanged][line % kPageBytes / kLineBytes] |= changed;
  has_writes_ |= writes;
  has_polls_ |= use == kPolled;
  return writes && !was_written;
}

void Footprint::Add(Access access, Span span) {
  for (U64 line = span.begin / kLineBytes * kLineBytes; line < span.end(); line += kLineBytes) {
    const U64 bytes = LowBits(span.end() - line) & ~LowBits(std::max(span.begin, line) - line);
    const bool reads = access == Access::kRead;
    Add(reads ? kRead : kWritten, line, bytes, reads ? 0 : bytes, {});
  }
}

void Footprint::Merge(const Footprint& other) {
  for (const Page& from : other.table_.pages()) {
    Page& to = table_.At(from.address);
    for (int use = 0; use < kUses; ++use) to.uses[use] = Either(to.uses[use], from.uses[use]);
    for (int use = 0; use < kChanged; ++use) {
      if (to.sites[use].instruction == 0) to.sites[use] = from.sites[use];
    }
  }
  has_writes_ |= other.has_writes_;
  has_polls_ |= other.has_polls_;
}

void Footprint::Forget(Span allocation) {
  table_.ForEachIn(allocation, [](Page& page) { std::ranges::fill(page.uses, Masks()); });
}

void Footprint::Clear() {
  table_.Clear();
  has_writes_ = has_polls_ = false;
}

bool Footprint::WritesPageOf(U64 address) const {
  const Page* page = table_.Find(address / kPageBytes * kPageBytes);
  return page != nullptr && page->HasWrites();
}

U64 Footprint::AtomicBytesOf(U64 line) const {
  const Page* page = table_.Find(line / kPageBytes * kPageBytes);
  return page == nullptr ? 0 : page->uses[kAtomic][line % kPageBytes / kLineBytes];
}

bool Footprint::Polls(U64 address) const {
  const Page* page = table_.Find(address / kPageBytes * kPageBytes);
  return page != nullptr &&
         (page->uses[kPolled][address % kPageBytes / kLineBytes] >> address % kLineBytes & 1) != 0;
}

bool Footprint::SharesFlagWith(const Footprint& other) const {
  const auto polls = [](const Page& reader, const Page& writer) {
    const Masks written = Either(writer.uses[kWritten], writer.uses[kAtomic]);
    U64 both = 0;
    for (size_t i = 0; i < written.size(); ++i) both |= reader.uses[kPolled][i] & written[i];
    return both != 0;
  };
  return (has_polls_ || other.has_polls_) && std::ranges::any_of(pages(), [&](const Page& page) {
           const Page* theirs = other.table_.Find(page.address);
           return theirs != nullptr && (polls(page, *theirs) || polls(*theirs, page));
         });
}

void Footprint::Page::FindConflict(const Page& earlier, bool reads_poll_atomics,
                                   std::optional<Conflict>& worst) const {
  static constexpr struct {
    Use use, earlier_use;
    Conflict::Severity severity;
  } kRules[] = {
      {kChanged, kChanged, Conflict::kCertain}, {kWritten, kAtomic, Conflict::kCertain},
      {kAtomic, kWritten, Conflict::kCertain},  {kRead, kChanged, Conflict::kReads},
      {kChanged, kRead, Conflict::kReads},      {kRead, kAtomic, Conflict::kReads},
      {kAtomic, kRead, Conflict::kReads},       {kPolled, kChanged, Conflict::kReads},
      {kChanged, kPolled, Conflict::kReads},    {kChanged, kWritten, Conflict::kOverwrites},
      {kWritten, kChanged, Conflict::kRepeats},
  };
  const auto site_of = [](const Page& page, Use use) {
    return page.sites[use == kChanged ? kWritten : use];
  };
  for (const auto& [use, earlier_use, severity] : kRules) {
    if (worst && worst->severity >= severity) break;
    const bool polls = std::min(use, earlier_use) == kRead && std::max(use, earlier_use) == kAtomic;
    if (polls && reads_poll_atomics) continue;
    for (size_t line = 0; line < Masks().size(); ++line) {
      const U64 both = uses[use][line] & earlier.uses[earlier_use][line];
      if (both == 0) continue;
      worst = {severity,
               address + line * kLineBytes + std::countr_zero(both),
               AccessOf(use),
               AccessOf(earlier_use),
               site_of(*this, use),
               site_of(earlier, earlier_use)};
      break;
    }
  }
}

bool Footprint::Page::Subtract(const Page& later) {
  U64 left = 0;
  for (int use = 0; use < kUses; ++use) {
    for (size_t line = 0; line < Masks().size(); ++line)
      left |= uses[use][line] &= ~later.uses[use][line];
  }
  return left != 0;
}

std::optional<Conflict> Footprint::ConflictWith(const Footprint& earlier) const {
  std::optional<Conflict> worst;
  if (!has_writes_ && !earlier.has_writes_) return worst;
  for (const Page& page : table_.pages()) {
    if (const Page* other = earlier.table_.Find(page.address))
      page.FindConflict(*other, /*reads_poll_atomics=*/true, worst);
  }
  return worst;
}

}  // namespace kernelgate::sim
