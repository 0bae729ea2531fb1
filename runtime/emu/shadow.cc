#include "kernelgate/runtime/emu/shadow.h"

#include <algorithm>
#include <memory>
#include <memory_resource>
#include <unordered_map>

namespace kernelgate::emu::internal {
namespace {

struct Shadow {
  // Most launches fit in here, and then cause no page faults after the first.
  static constexpr size_t kReusedBytes = 64 << 20;

  std::unique_ptr<char[]> reused = std::make_unique_for_overwrite<char[]>(kReusedBytes);
  std::pmr::monotonic_buffer_resource cells{reused.get(), kReusedBytes};
  std::unordered_map<uintptr_t, ShadowPage> pages;
};

// Never destroyed: static objects may launch late.
Shadow& TheShadow() {
  static auto& shadow = *new Shadow;
  return shadow;
}

}  // namespace

Stamp* ShadowPage::NewCells() const {
  const OutsideKernel outside;
  const size_t count = kBytes >> cell_shift;
  auto* cells = static_cast<Stamp*>(TheShadow().cells.allocate(count * sizeof(Stamp)));
  std::uninitialized_value_construct_n(cells, count);
  return cells;
}

ShadowPage& FindShadowPage(uintptr_t number, int cell_shift) {
  const OutsideKernel outside;
  ShadowPage& page = TheShadow().pages.try_emplace(number, ShadowPage{number}).first->second;
  if (const int finer = page.cell_shift - cell_shift; finer > 0) {
    page.cell_shift = cell_shift;
    for (Stamp** cells : {&page.writes, &page.reads}) {
      if (*cells == nullptr) continue;
      const Stamp* coarse = std::exchange(*cells, page.NewCells());
      for (size_t i = 0; i < ShadowPage::kBytes >> cell_shift; ++i) {
        (*cells)[i] = coarse[i >> finer];
      }
    }
    const auto coarse = std::exchange(page.earlier_reads, {});
    for (size_t i = 0; i < coarse.size() << finer; ++i)
      page.earlier_reads.push_back(coarse[i >> finer]);
  }
  return *(cached_shadow_pages[number % kCachedShadowPages] = &page);
}

void ForEachStamp(Span span, const std::function<void(const Stamp&)>& visit) {
  const auto visit_page = [&](uintptr_t number, const ShadowPage& page) {
    const uintptr_t begin = std::max(span.begin, number * ShadowPage::kBytes);
    const uintptr_t end = std::min(span.end(), (number + 1) * ShadowPage::kBytes);
    for (const Stamp* cells : {page.writes, page.reads}) {
      if (cells == nullptr || begin >= end) continue;
      std::for_each(cells + page.CellOf(begin), cells + page.CellOf(end - 1) + 1, visit);
    }
    if (page.earlier_reads.empty() || begin >= end) return;
    for (size_t i = page.CellOf(begin); i <= page.CellOf(end - 1); ++i)
      std::ranges::for_each(page.earlier_reads[i], visit);
  };
  const auto& pages = TheShadow().pages;
  // A span may be one row of thousands, or gigabytes of which few were touched.
  if (span.bytes / ShadowPage::kBytes >= pages.size()) {
    for (const auto& [number, page] : pages) visit_page(number, page);
    return;
  }
  for (uintptr_t n = span.begin / ShadowPage::kBytes; n * ShadowPage::kBytes < span.end(); ++n) {
    if (const auto found = pages.find(n); found != pages.end()) visit_page(n, found->second);
  }
}

void ClearShadow() {
  Shadow& shadow = TheShadow();
  if (shadow.pages.empty()) return;
  shadow.pages.clear();
  shadow.cells.release();
  earlier_read_bytes = 0;
  std::ranges::fill(cached_shadow_pages, nullptr);
}

}  // namespace kernelgate::emu::internal
