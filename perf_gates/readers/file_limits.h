// The most that a result file may hold. docs/formats.md states the same figures.

#ifndef KERNELGATE_PERF_GATES_READERS_FILE_LIMITS_H_
#define KERNELGATE_PERF_GATES_READERS_FILE_LIMITS_H_

#include <cstddef>

namespace kernelgate::perf_gates {

inline constexpr size_t kMaxResultFileBytes = size_t{1} << 30;
inline constexpr int kMaxJsonDepth = 32;
inline constexpr int kMaxCases = 1'000'000;
inline constexpr size_t kMaxCaseIdBytes = 16 << 10;
// Of all ids together, repeats included: one long header can lengthen every id below it.
inline constexpr size_t kMaxTotalIdBytes = 256 << 20;
// Longer lines of a log, such as a dumped tensor, are skipped.
inline constexpr size_t kMaxLogLineBytes = 64 << 10;

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_FILE_LIMITS_H_
