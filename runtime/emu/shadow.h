// Shadow memory for the race detector: the last write and the reads of each part of global memory.

#ifndef KERNELGATE_RUNTIME_EMU_SHADOW_H_
#define KERNELGATE_RUNTIME_EMU_SHADOW_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernelgate/runtime/emu/clock.h"

namespace kernelgate::emu::internal {

// A page has cells as large as its accesses allow, so that a vector costs no more than a scalar.
struct ShadowPage {
  static constexpr size_t kBytes = 1024;
  static constexpr int kMaxCellShift = 4;

  uintptr_t number = 0;
  int cell_shift = kMaxCellShift;
  // Each is null until the page has such an access.
  Stamp* writes = nullptr;
  Stamp* reads = nullptr;
  // By cell, those that its read does not stand for. It is empty until the page has any.
  std::vector<std::vector<Stamp>> earlier_reads = {};

  size_t CellOf(uintptr_t address) const { return address % kBytes >> cell_shift; }
  Stamp* NewCells() const;
};

// It is the memory that all pages have for their earlier reads.
inline size_t earlier_read_bytes = 0;

inline constexpr size_t kCachedShadowPages = 1024;
inline ShadowPage* cached_shadow_pages[kCachedShadowPages];

ShadowPage& FindShadowPage(uintptr_t number, int cell_shift);

// The page at `address`, with cells that the access covers whole.
[[gnu::always_inline]] inline ShadowPage& ShadowPageFor(uintptr_t address, size_t bytes) {
  const uintptr_t number = address / ShadowPage::kBytes;
  const int cell_shift = std::countr_zero(address | bytes | 1 << ShadowPage::kMaxCellShift);
  ShadowPage* page = cached_shadow_pages[number % kCachedShadowPages];
  if (page != nullptr && page->number == number && page->cell_shift <= cell_shift) return *page;
  return FindShadowPage(number, cell_shift);
}

void ForEachStamp(Span span, const std::function<void(const Stamp&)>& visit);
void ClearShadow();

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SHADOW_H_
