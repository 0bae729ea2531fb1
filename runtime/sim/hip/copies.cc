// Copies and memsets. Those within the device count as launches, as they do in the emulator.

#include <cstring>

#include "kernelgate/runtime/sim/hip/allocations.h"
#include "kernelgate/runtime/sim/hip/streams.h"
#include "kernelgate/runtime/sim/hip/work_queue.h"

namespace kernelgate::sim {
namespace {

// The values of hipMemcpyKind.
enum CopyKind { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kInferred };

using analysis::Rows;

// Memory that the runtime does not know is the host's, and it cannot check that.
bool IsValidRange(Span span) {
  const Region* region = DeviceMemory().Find(span.begin);
  if (region == nullptr) return span.begin != 0 && !IsOwnMemory(span.data());
  return region->span.Holds(span.begin, span.bytes);
}

bool IsOnDevice(const void* pointer) {
  const Region* region = DeviceMemory().Find(AddressOf(pointer));
  return region != nullptr && region->kind != Region::kPinned &&
         region->kind != Region::kRegistered;
}

// The host's pageable memory is left out, as it may be used again for anything.
void AddRows(Access access, const Rows& rows, Footprint& footprint) {
  if (DeviceMemory().Find(rows.first.begin) == nullptr) return;
  for (size_t row = 0; row < rows.Count(); ++row) footprint.Add(access, rows.Row(row));
}

// A memset reads no rows.
void FinishCopy(const Rows& read, const Rows& written) {
  const char* name = read.Count() == 0 ? "memset" : "memcpy";
  Footprint footprint;
  CheckAccesses({nullptr, name, [&]() -> const Footprint& {
                   AddRows(Access::kRead, read, footprint);
                   AddRows(Access::kWrite, written, footprint);
                   return footprint;
                 }});
  if (read.Count() != 0 && !(IsOnDevice(read.first.data()) && IsOnDevice(written.first.data())))
    return;
  Counts counts;
  counts.launches = 1;
  counts.global_bytes_read = read.Bytes();
  counts.global_bytes_written = written.Bytes();
  CountWork(name, "", counts);
}

template <typename T>
Error FillRows(const Rows& rows, T value, Stream* stream) {
  return Call([=] {
    if (rows.Count() == 0) return kSuccess;
    const size_t width = rows.first.bytes;
    if (width > rows.pitch || DeviceMemory().Find(rows.first.begin) == nullptr ||
        !IsValidRange(rows.Extent()))
      return kInvalidValue;
    return Submit(stream, [=] {
      for (size_t row = 0; row < rows.Count(); ++row) {
        if constexpr (sizeof(T) == 1) {
          FillDeviceMemory(rows.Row(row), value);
          continue;
        }
        char* begin = rows.Row(row).data();
        std::memcpy(begin, &value, sizeof(T));
        for (size_t done = sizeof(T); done < width; done *= 2)
          std::memcpy(begin + done, begin, std::min(done, width - done));
      }
      FinishCopy({}, rows);
    });
  });
}

template <typename T>
Error FillElements(void* to, T value, size_t count, Stream* stream) {
  return FillRows({{AddressOf(to), count * sizeof(T)}}, value, stream);
}

}  // namespace

extern "C" {

Error hipMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                       size_t height, int /*kind*/, Stream* stream) {
  return Call([=] {
    const Rows read = {{AddressOf(from), width}, height, from_pitch};
    const Rows written = {{AddressOf(to), width}, height, to_pitch};
    if (written.Count() == 0) return kSuccess;
    if (width > to_pitch || width > from_pitch) return kInvalidPitchValue;
    if (!IsValidRange(written.Extent()) || !IsValidRange(read.Extent())) return kInvalidValue;
    Submit(stream, [=] {
      for (size_t row = 0; row < height; ++row)
        std::memmove(written.Row(row).data(), read.Row(row).data(), width);
      FinishCopy(read, written);
    });
    // The host may reuse memory that is not pinned as soon as the call returns.
    const bool pageable = DeviceMemory().Find(AddressOf(to)) == nullptr ||
                          DeviceMemory().Find(AddressOf(from)) == nullptr;
    return pageable && !IsCaptured(stream) ? AndWait(kSuccess, stream) : kSuccess;
  });
}

Error hipMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                  size_t height, int kind) {
  return AndWait(hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr),
                 nullptr);
}
Error hipMemcpyAsync(void* to, const void* from, size_t bytes, int kind, Stream* stream) {
  return hipMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
Error hipMemcpyWithStream(void* to, const void* from, size_t bytes, int kind, Stream* stream) {
  return AndWait(hipMemcpyAsync(to, from, bytes, kind, stream), stream);
}
Error hipMemcpy(void* to, const void* from, size_t bytes, int kind) {
  return AndWait(hipMemcpyAsync(to, from, bytes, kind, nullptr), nullptr);
}
Error hipMemcpyHtoD(void* to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, kHostToDevice);
}
Error hipMemcpyDtoH(void* to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, kDeviceToHost);
}
Error hipMemcpyDtoD(void* to, const void* from, size_t bytes) {
  return hipMemcpy(to, from, bytes, kDeviceToDevice);
}
Error hipMemcpyHtoDAsync(void* to, const void* from, size_t bytes, Stream* stream) {
  return hipMemcpyAsync(to, from, bytes, kHostToDevice, stream);
}
Error hipMemcpyDtoHAsync(void* to, const void* from, size_t bytes, Stream* stream) {
  return hipMemcpyAsync(to, from, bytes, kDeviceToHost, stream);
}
Error hipMemcpyDtoDAsync(void* to, const void* from, size_t bytes, Stream* stream) {
  return hipMemcpyAsync(to, from, bytes, kDeviceToDevice, stream);
}

Error hipMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                       Stream* stream) {
  return FillRows<uint8_t>({{AddressOf(to), width}, height, pitch}, value, stream);
}
Error hipMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return AndWait(hipMemset2DAsync(to, pitch, value, width, height, nullptr), nullptr);
}
Error hipMemsetAsync(void* to, int value, size_t bytes, Stream* stream) {
  return FillElements<uint8_t>(to, value, bytes, stream);
}
Error hipMemset(void* to, int value, size_t bytes) {
  return AndWait(hipMemsetAsync(to, value, bytes, nullptr), nullptr);
}
Error hipMemsetD8Async(void* to, uint8_t value, size_t count, Stream* stream) {
  return FillElements(to, value, count, stream);
}
Error hipMemsetD16Async(void* to, uint16_t value, size_t count, Stream* stream) {
  return FillElements(to, value, count, stream);
}
Error hipMemsetD32Async(void* to, uint32_t value, size_t count, Stream* stream) {
  return FillElements(to, value, count, stream);
}
Error hipMemsetD8(void* to, uint8_t value, size_t count) {
  return AndWait(FillElements(to, value, count, nullptr), nullptr);
}
Error hipMemsetD16(void* to, uint16_t value, size_t count) {
  return AndWait(FillElements(to, value, count, nullptr), nullptr);
}
Error hipMemsetD32(void* to, uint32_t value, size_t count) {
  return AndWait(FillElements(to, value, count, nullptr), nullptr);
}

}  // extern "C"
}  // namespace kernelgate::sim
