// The two ways in which nvcc compresses device code. `size` is that of the result.
#ifndef KERNELGATE_PERF_GATES_DEVICE_CODE_DECOMPRESS_H_
#define KERNELGATE_PERF_GATES_DEVICE_CODE_DECOMPRESS_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/device_code/bytes.h"

namespace kernelgate::perf_gates {

// One block, with no frame.
absl::StatusOr<std::string> DecompressLz4(const Bytes& input, uint64_t size);

// Loads the host's libzstd, so that nothing else in kernelgate needs it.
absl::StatusOr<std::string> DecompressZstd(const Bytes& input, uint64_t size);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_DEVICE_CODE_DECOMPRESS_H_
