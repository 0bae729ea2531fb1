// Counts matrix instructions in AMD machine code. Instructions differ in length, and a constant can
// look like one, so this steps through them all.
#ifndef KERNELGATE_PERF_GATES_DEVICE_CODE_AMD_INSTRUCTIONS_H_
#define KERNELGATE_PERF_GATES_DEVICE_CODE_AMD_INSTRUCTIONS_H_

#include <cstdint>

#include "kernelgate/perf_gates/device_code/bytes.h"

namespace kernelgate::perf_gates {

enum class AmdIsa { kCdna, kRdna3 };

// Marks `code` as damaged if it does not end with an instruction.
uint32_t CountAmdMatrixInstructions(const Bytes& code, AmdIsa isa);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_DEVICE_CODE_AMD_INSTRUCTIONS_H_
