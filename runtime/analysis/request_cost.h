// What one memory instruction of a wave costs.

#ifndef KERNELGATE_RUNTIME_ANALYSIS_REQUEST_COST_H_
#define KERNELGATE_RUNTIME_ANALYSIS_REQUEST_COST_H_

#include <cstdint>

#include "kernelgate/runtime/analysis/memory.h"

namespace kernelgate::analysis {

inline constexpr int kMaxLanes = 64;

struct Request {
  Access access;
  // Of each lane: 1, 2, 4, 8 or 16, to which the addresses are aligned.
  int bytes;
  // ldmatrix, whose four matrices are always read one after another.
  bool by_matrix;
  uint64_t active;
  uintptr_t addresses[kMaxLanes];
};

// The distinct sectors of global memory that the lanes touch.
int Sectors(const Request& request, int sector_bytes);

// The passes through the banks of shared memory, beyond one for each group of lanes served at once.
int BankConflicts(const Request& request, int wave_size, bool nvidia);

}  // namespace kernelgate::analysis

#endif  // KERNELGATE_RUNTIME_ANALYSIS_REQUEST_COST_H_
