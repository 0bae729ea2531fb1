// Stands for libcupti.so and the driver. Its functions and records are those of NVIDIA's own
// headers, and it lends and returns buffers as they describe. MockEvent takes the place of a GPU.

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstddef>
#include <cstring>
#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "kernelgate/tools/injection/cupti_api.h"

namespace {

namespace ours = kernelgate::injection;

static_assert(ours::kSuccess == CUPTI_SUCCESS &&
              ours::kNoMoreRecords == CUPTI_ERROR_MAX_LIMIT_REACHED);

#define SAME_PLACE(Ours, our_field, their_field) \
  (offsetof(ours::Ours, our_field) == offsetof(Theirs, their_field))

template <typename Theirs>
constexpr bool kIsOurKernel =
    SAME_PLACE(KernelRecord, registers, registersPerThread) &&
    SAME_PLACE(KernelRecord, start, start) && SAME_PLACE(KernelRecord, end, end) &&
    SAME_PLACE(KernelRecord, grid, gridX) && SAME_PLACE(KernelRecord, block, blockX) &&
    SAME_PLACE(KernelRecord, static_shared_bytes, staticSharedMemory) &&
    SAME_PLACE(KernelRecord, dynamic_shared_bytes, dynamicSharedMemory) &&
    SAME_PLACE(KernelRecord, local_bytes_per_thread, localMemoryPerThread) &&
    SAME_PLACE(KernelRecord, name, name);

template <typename Theirs>
constexpr bool kIsOurMemory =
    SAME_PLACE(MemoryRecord, bytes, bytes) && SAME_PLACE(MemoryRecord, start, start) &&
    SAME_PLACE(MemoryRecord, end, end);

template <typename... Versions>
constexpr bool kAreOurKernels = (kIsOurKernel<Versions> && ...);
template <typename... Versions>
constexpr bool kAreOurMemory = (kIsOurMemory<Versions> && ...);

static_assert(kAreOurKernels<CUpti_ActivityKernel4, CUpti_ActivityKernel5, CUpti_ActivityKernel6,
                             CUpti_ActivityKernel7, CUpti_ActivityKernel8, CUpti_ActivityKernel9,
                             CUpti_ActivityKernel10, CUpti_ActivityKernel11>);
static_assert(kAreOurMemory<CUpti_ActivityMemcpy, CUpti_ActivityMemcpy3, CUpti_ActivityMemcpy4,
                            CUpti_ActivityMemcpy5, CUpti_ActivityMemcpy6, CUpti_ActivityMemset,
                            CUpti_ActivityMemset2, CUpti_ActivityMemset3, CUpti_ActivityMemset4>);

// Every record takes this much of a buffer.
constexpr size_t kRecordBytes = sizeof(CUpti_ActivityKernel11);

CUpti_BuffersCallbackRequestFunc request = nullptr;
CUpti_BuffersCallbackCompleteFunc complete = nullptr;
uint32_t enabled_kinds = 0;
uint8_t* buffer = nullptr;
size_t capacity = 0, used = 0, dropped = 0;
uint64_t now = 1;
bool has_subscriber = false;

void Deliver() {
  if (buffer != nullptr) complete(nullptr, 0, buffer, capacity, used);
  buffer = nullptr;
  capacity = used = 0;
}

// A time of 0 stands for work that has not ended.
template <typename Record>
void Add(Record record, CUpti_ActivityKind kind, uint64_t nanoseconds) {
  if ((enabled_kinds >> kind & 1) == 0) return;
  if (used + kRecordBytes > capacity) {
    Deliver();
    size_t max_records = 0;
    request(&buffer, &capacity, &max_records);
  }
  record.kind = kind;
  if (nanoseconds > 0) {
    record.start = now;
    record.end = now += nanoseconds;
  }
  std::memcpy(buffer + used, &record, sizeof(record));
  used += kRecordBytes;
}

void AddKernels(std::istream& words) {
  // Records point at these until the program has ended.
  static auto& names = *new std::set<std::string>();
  std::string name;
  int count = 0, blocks = 0, registers = 0;
  uint64_t nanoseconds = 0;
  words >> name >> count >> nanoseconds >> blocks >> registers;
  CUpti_ActivityKernel11 kernel = {};
  kernel.name = names.insert(name).first->c_str();
  kernel.gridX = blocks;
  kernel.blockX = 128;
  kernel.blockY = 2;
  kernel.gridY = kernel.gridZ = kernel.blockZ = 1;
  kernel.registersPerThread = registers;
  kernel.staticSharedMemory = 1000;
  kernel.dynamicSharedMemory = 24;
  for (int i = 0; i < count; ++i) Add(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, nanoseconds);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuCtxSynchronize() {
  Add(CUpti_ActivityAPI{}, CUPTI_ACTIVITY_KIND_DRIVER, 1);
  return CUDA_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*) {
  return std::exchange(has_subscriber, true) ? CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                                             : CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
  request = requested;
  complete = completed;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (std::getenv("MOCK_CUPTI_REFUSES") != nullptr) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  enabled_kinds |= 1u << kind;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* records, size_t valid, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? records : reinterpret_cast<uint8_t*>(*record) + kRecordBytes;
  if (next >= records + valid) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* count) {
  *count = dropped;
  dropped = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  if (flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) Deliver();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** text) {
  *text = "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

// Takes one of these lines:
//   kernel SYMBOL COUNT NANOSECONDS BLOCKS REGISTERS
//   memset|copy|upload BYTES NANOSECONDS
//   drop COUNT
//   profiler            another client of CUPTI starts
//   polite-profiler     the same, unless CUPTI has a subscriber
extern "C" void MockEvent(const char* line) {
  std::istringstream words(line);
  std::string event;
  words >> event;
  if (event == "kernel") return AddKernels(words);
  uint64_t number = 0, nanoseconds = 0;
  words >> number >> nanoseconds;
  if (event == "drop") dropped = number;
  if (event == "profiler" || (event == "polite-profiler" && !has_subscriber)) {
    request = [](uint8_t** records, size_t* size, size_t*) {
      *records = new uint8_t[*size = 4096];
    };
    complete = [](CUcontext, uint32_t, uint8_t*, size_t, size_t) {};
  }
  if (event == "memset") {
    CUpti_ActivityMemset4 record = {};
    record.bytes = number;
    Add(record, CUPTI_ACTIVITY_KIND_MEMSET, nanoseconds);
  } else if (event == "copy" || event == "upload") {
    CUpti_ActivityMemcpy6 record = {};
    record.bytes = number;
    record.copyKind =
        event == "copy" ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOD : CUPTI_ACTIVITY_MEMCPY_KIND_HTOD;
    Add(record, CUPTI_ACTIVITY_KIND_MEMCPY, nanoseconds);
  }
}
