// The part of CUPTI's activity API that the injection library uses. It is declared here so that
// kernelgate builds with no CUDA toolkit, and works with the CUPTI that a program brings. A new
// version of a record only adds fields at its end. A test holds this to NVIDIA's headers.

#ifndef KERNELGATE_TOOLS_INJECTION_CUPTI_API_H_
#define KERNELGATE_TOOLS_INJECTION_CUPTI_API_H_

#include <cstddef>
#include <cstdint>

namespace kernelgate::injection {

inline constexpr int kSuccess = 0;
inline constexpr int kNoMoreRecords = 12;
inline constexpr uint32_t kFlushForced = 1;

inline constexpr int kMemcpyKind = 1;
inline constexpr int kMemsetKind = 2;
inline constexpr int kDriverCallKind = 4;
// Unlike the plain kind, this one leaves kernels free to overlap.
inline constexpr int kConcurrentKernelKind = 10;
inline constexpr uint8_t kDeviceToDevice = 8;

struct Record {
  int kind;
};

struct KernelRecord {
  int kind;
  uint8_t cache_and_bank_settings[2];
  uint16_t registers;
  int partitioned_cache_settings[2];
  uint64_t start;
  uint64_t end;
  uint64_t children_end;
  uint32_t device_context_and_stream[3];
  int32_t grid[3];
  int32_t block[3];
  int32_t static_shared_bytes;
  int32_t dynamic_shared_bytes;
  uint32_t local_bytes_per_thread;
  uint32_t local_bytes;
  uint32_t correlation;
  int64_t grid_id;
  const char* name;
};

// A memcpy and a memset start alike.
struct MemoryRecord {
  int kind;
  uint8_t copy_kind;  // of a memcpy alone
  uint64_t bytes;
  uint64_t start;
  uint64_t end;
};

using Callback = void (*)(void* data, int domain, uint32_t id, const void* details);
using BufferRequested = void (*)(uint8_t** buffer, size_t* size, size_t* max_records);
using BufferCompleted = void (*)(void* context, uint32_t stream, uint8_t* buffer, size_t size,
                                 size_t valid_bytes);

struct Api {
  int (*subscribe)(void** subscriber, Callback, void* data);
  int (*register_callbacks)(BufferRequested, BufferCompleted);
  int (*enable)(int kind);
  int (*next_record)(uint8_t* buffer, size_t valid_bytes, Record** record);
  int (*dropped_records)(void* context, uint32_t stream, size_t* dropped);
  int (*flush_all)(uint32_t flags);
  int (*result_string)(int result, const char** text);
};

}  // namespace kernelgate::injection

#endif  // KERNELGATE_TOOLS_INJECTION_CUPTI_API_H_
