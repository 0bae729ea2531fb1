// docs/emulator.md has the sources of these rules, and docs/evaluation.md checks them on an H100.

#include "kernelgate/runtime/analysis/request_cost.h"

#include <algorithm>
#include <bit>

namespace kernelgate::analysis {
namespace {

constexpr int kBanks = 32;
constexpr int kBankBytes = 4;

class DistinctValues {
 public:
  // Whether it is new. Neighbouring lanes are the likeliest to agree, so the search runs backward.
  bool Insert(uintptr_t value) {
    if (value <= largest_) {
      for (int i = count_; i-- > 0;) {
        if (values_[i] == value) return false;
      }
    }
    largest_ = std::max(largest_, value);
    values_[count_++] = value;
    return true;
  }
  int count() const { return count_; }

 private:
  uintptr_t values_[kMaxLanes];
  uintptr_t largest_ = 0;
  int count_ = 0;
};

// Whether every lane has the address of the lane whose index differs in `bit`, if that is active.
bool PairsAgree(const Request& request, int bit) {
  for (uint64_t lanes = request.active; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes), other = lane ^ bit;
    if ((request.active >> other & 1) != 0 && request.addresses[other] != request.addresses[lane]) {
      return false;
    }
  }
  return true;
}

// As many lanes as can fill the banks once are served together. NVIDIA serves twice as many for a
// load, other than ldmatrix, in which every lane l reads what lane l ^ 1 does, or lane l ^ 2.
int LanesInGroup(const Request& request, bool nvidia) {
  const int lanes = kBanks * kBankBytes / std::max(request.bytes, kBankBytes);
  const bool doubled = nvidia && lanes < 32 && request.access == Access::kRead &&
                       !request.by_matrix && (PairsAgree(request, 1) || PairsAgree(request, 2));
  return doubled ? 2 * lanes : lanes;
}

// ds_read_b128 serves lanes 0 to 3 with 20 to 23, 4 to 7 with 16 to 19, and so on.
uint64_t WideReadGroup(int group) {
  const int first = group / 4 * 32 + group % 4 * 4;
  return uint64_t{0xf} << first | uint64_t{0xf} << (first ^ 20);
}

// Lanes share the read or write of one word, and take turns at an atomic. A wide access is aligned,
// so all its words meet the same conflicts as its first.
int Passes(const Request& request, uint64_t lanes) {
  DistinctValues words;
  uint8_t depths[kBanks] = {};
  int passes = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const uintptr_t word = request.addresses[std::countr_zero(lanes)] / kBankBytes;
    if (request.access == Access::kAtomic || words.Insert(word)) {
      passes = std::max<int>(passes, ++depths[word % kBanks]);
    }
  }
  return passes;
}

}  // namespace

int Sectors(const Request& request, int sector_bytes) {
  const int shift = std::countr_zero(static_cast<unsigned>(sector_bytes));
  DistinctValues sectors;
  for (uint64_t lanes = request.active; lanes != 0; lanes &= lanes - 1) {
    sectors.Insert(request.addresses[std::countr_zero(lanes)] >> shift);
  }
  return sectors.count();
}

int BankConflicts(const Request& request, int wave_size, bool nvidia) {
  const bool wide_read = !nvidia && request.bytes == 16 && request.access == Access::kRead;
  const int size = LanesInGroup(request, nvidia);
  int conflicts = 0;
  for (int group = 0; group < wave_size / size; ++group) {
    const uint64_t lanes =
        wide_read ? WideReadGroup(group) : ((uint64_t{1} << size) - 1) << group * size;
    conflicts += std::max(Passes(request, lanes & request.active) - 1, 0);
  }
  return conflicts;
}

}  // namespace kernelgate::analysis
