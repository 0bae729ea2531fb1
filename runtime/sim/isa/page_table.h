// A hash table of the pages of global memory that something has touched.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_PAGE_TABLE_H_
#define KERNELGATE_RUNTIME_SIM_ISA_PAGE_TABLE_H_

#include <bit>
#include <vector>

#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/isa/bits.h"

namespace kernelgate::sim {

// A page here is the unit of allocation, not the hardware's, so it has bytes of only one.
inline constexpr U64 kPageBytes = kAllocationAlignment;

// A Page starts with its `address`. Waves fill and clear these all the time, so the table allocates
// nothing for each page.
template <typename Page>
class PageTable {
 public:
  const std::vector<Page>& pages() const { return pages_; }

  const Page* Find(U64 address) const {
    const U32 number = slots_[SlotOf(address)];
    return number == 0 ? nullptr : &pages_[number - 1];
  }

  // It adds the page if it is new.
  Page& At(U64 address) {
    if (2 * pages_.size() >= slots_.size()) Grow();
    U32& number = slots_[SlotOf(address)];
    if (number == 0) {
      pages_.emplace_back().address = address;
      number = static_cast<U32>(pages_.size());
    }
    return pages_[number - 1];
  }

  template <typename Visit>
  void ForEachIn(Span allocation, Visit visit) {
    if (allocation.bytes / kPageBytes > pages_.size()) {
      for (Page& page : pages_) {
        if (allocation.Holds(page.address, 1)) visit(page);
      }
      return;
    }
    for (U64 address = allocation.begin; address < allocation.end(); address += kPageBytes) {
      if (const U32 number = slots_[SlotOf(address)]) visit(pages_[number - 1]);
    }
  }

  void Clear() {
    // The next use is likely to be as large as this one.
    if (!pages_.empty()) slots_.assign(std::bit_ceil(2 * pages_.size() + kMinSlots), 0);
    pages_.clear();
  }

 private:
  static constexpr size_t kMinSlots = 16;

  size_t SlotOf(U64 address) const {
    size_t slot = address / kPageBytes * 0x9e3779b97f4a7c15 >> std::countl_zero(slots_.size() - 1);
    while (slots_[slot] != 0 && pages_[slots_[slot] - 1].address != address)
      slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  void Grow() {
    slots_.assign(4 * slots_.size(), 0);
    for (U32 number = 0; const Page& page : pages_) slots_[SlotOf(page.address)] = ++number;
  }

  // Each has a page's place in `pages_` plus one, or zero.
  std::vector<U32> slots_ = std::vector<U32>(kMinSlots);
  std::vector<Page> pages_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_PAGE_TABLE_H_
