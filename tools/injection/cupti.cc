// The CUDA driver loads this into any program, as CUDA_INJECTION64_PATH tells it to. It logs
// CUPTI's activity records.

#include <link.h>

#include <atomic>
#include <cinttypes>
#include <cstdlib>
#include <cstring>

#include "kernelgate/tools/injection/cupti_api.h"
#include "kernelgate/tools/injection/log.h"
#include "kernelgate/tools/injection/writer.h"

namespace kernelgate::injection {
namespace {

// It holds some 35,000 launches, so most programs are not interrupted to empty it.
constexpr size_t kBufferBytes = size_t{8} << 20;

Api api;
std::atomic<bool> is_busy = false;
std::atomic<bool> saw_driver_call = false;

bool Succeeded(int result, const char* action) {
  if (result == kSuccess) return true;
  const char* text = "an unknown error";
  api.result_string(result, &text);
  Log("error CUPTI could not %s: %s\n", action, text);
  return false;
}

void LogRecord(const Record& record) {
  if (record.kind == kDriverCallKind) saw_driver_call = true;
  if (record.kind == kConcurrentKernelKind) {
    const auto& k = reinterpret_cast<const KernelRecord&>(record);
    Log("launch %" PRIu64 " %" PRIu64 " %d %d %d %d %d %d %u %d %u %s\n", k.start, k.end, k.grid[0],
        k.grid[1], k.grid[2], k.block[0], k.block[1], k.block[2], unsigned{k.registers},
        k.static_shared_bytes + k.dynamic_shared_bytes, k.local_bytes_per_thread,
        k.name == nullptr ? "unnamed" : k.name);
    return;
  }
  // Work inside the device's memory can take a kernel's place. A transfer is the host's doing.
  const auto& m = reinterpret_cast<const MemoryRecord&>(record);
  if (record.kind == kMemsetKind ||
      (record.kind == kMemcpyKind && m.copy_kind == kDeviceToDevice)) {
    Log("launch %" PRIu64 " %" PRIu64 " 0 0 0 0 0 0 0 0 0 %s/bytes%" PRIu64 "\n", m.start, m.end,
        record.kind == kMemsetKind ? "memset" : "memcpy", m.bytes);
  }
}

void CheckForDroppedRecords() {
  size_t dropped = 0;
  if (Succeeded(api.dropped_records(nullptr, 0, &dropped), "count dropped records") && dropped > 0)
    Log("error CUPTI dropped %zu records\n", dropped);
}

void LendBuffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferBytes));
  *size = *buffer == nullptr ? 0 : kBufferBytes;
  *max_records = 0;
  if (*buffer == nullptr) return Log("error there is no memory for CUPTI's records\n");
  if (!is_busy.exchange(true)) Log("busy\n");
}

void TakeBuffer(void*, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
  Record* record = nullptr;
  int result = kNoMoreRecords;
  while (valid_bytes > 0 && (result = api.next_record(buffer, valid_bytes, &record)) == kSuccess)
    LogRecord(*record);
  if (result != kNoMoreRecords) Succeeded(result, "give a whole record");
  CheckForDroppedRecords();
  std::free(buffer);
}

// A program may exit with kernels in flight, whose records have no times yet.
void WaitForGpu() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  int (*synchronize)() = nullptr;
  if (driver != nullptr && Find(driver, "cuCtxSynchronize", synchronize)) synchronize();
}

void Finish() {
  if (!OwnsLog()) return;
  // CUPTI gives its records to the last client that asked, and tells no other. So the wait is
  // traced too, and its record shows whether they still come here.
  api.enable(kDriverCallKind);
  WaitForGpu();
  const int flushed = api.flush_all(kFlushForced);
  if (!saw_driver_call) {
    return Log("error another profiler in the program, such as torch.profiler, took over CUPTI\n");
  }
  Succeeded(flushed, "flush its records");
  CheckForDroppedRecords();
  Log("end\n");
}

// Two copies of CUPTI cannot share a process, so the program's own comes first.
void* OpenCupti() {
  const char* path = std::getenv(kCuptiVariable);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* found) {
        const char* slash = std::strrchr(info->dlpi_name, '/');
        if (slash == nullptr || std::strncmp(slash, "/libcupti", std::strlen("/libcupti")) != 0)
          return 0;
        *static_cast<const char**>(found) = info->dlpi_name;
        return 1;
      },
      static_cast<void*>(&path));
  return dlopen(path == nullptr ? "libcupti.so" : path, RTLD_NOW | RTLD_LOCAL);
}

bool LoadApi() {
  void* library = OpenCupti();
  if (library != nullptr && Find(library, "cuptiSubscribe", api.subscribe) &&
      Find(library, "cuptiActivityRegisterCallbacks", api.register_callbacks) &&
      Find(library, "cuptiActivityEnable", api.enable) &&
      Find(library, "cuptiActivityGetNextRecord", api.next_record) &&
      Find(library, "cuptiActivityGetNumDroppedRecords", api.dropped_records) &&
      Find(library, "cuptiActivityFlushAll", api.flush_all) &&
      Find(library, "cuptiGetResultString", api.result_string)) {
    return true;
  }
  Log("error cannot load CUPTI (%s); set %s to a libcupti.so\n", dlerror(), kCuptiVariable);
  return false;
}

// CUPTI has room for one subscriber. A profiler that finds the place taken should leave CUPTI
// alone.
bool Subscribe() {
  void* subscriber = nullptr;
  const Callback ignore = [](void*, int, uint32_t, const void*) {};
  return Succeeded(api.subscribe(&subscriber, ignore, nullptr), "take us as its one client");
}

void Start() {
  // A graph's kernels have records of their own, as long as whole graphs are not traced.
  if (OpenLog() && LoadApi() && Subscribe() &&
      Succeeded(api.register_callbacks(LendBuffer, TakeBuffer), "start") &&
      Succeeded(api.enable(kConcurrentKernelKind), "trace kernels") &&
      Succeeded(api.enable(kMemcpyKind), "trace copies") &&
      Succeeded(api.enable(kMemsetKind), "trace memsets")) {
    std::atexit(Finish);
  }
}

}  // namespace
}  // namespace kernelgate::injection

// A failure is in the log, so the program is left to run.
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  kernelgate::injection::Start();
  return 1;
}
