// The terms in which the emulator describes memory accesses.

#ifndef KERNELGATE_RUNTIME_EMU_MEMORY_H_
#define KERNELGATE_RUNTIME_EMU_MEMORY_H_

#include "kernelgate/runtime/analysis/memory.h"

namespace kernelgate::emu::internal {

using analysis::Access;
using analysis::AddressOf;
using analysis::Rows;
using analysis::Span;

// A __device__ variable is checked for races as global memory is, but is not counted.
enum class Space { kPrivate, kShared, kGlobal, kVariable };
// An atomic load, or an atomic that adds zero, is volatile here. Other additions are kAddition.
enum class Semantics { kPlain, kVolatile, kAddition };

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_MEMORY_H_
