// rocprofiler-sdk loads this beside rocprofv3, as ROCP_TOOL_LIBRARIES tells it to. rocprofv3 writes
// its trace only when a process exits, so this logs which processes owe one.

#include <cstdint>
#include <cstdlib>

#include "kernelgate/tools/injection/writer.h"

namespace kernelgate::injection {
namespace {

constexpr int kHsaTable = 1;

using TableCallback = void (*)(int table, uint64_t version, uint64_t instance, void** tables,
                               uint64_t count, void* data);

void LogEnd() {
  if (OwnsLog()) Log("end\n");
}

// HSA hands over its table of functions when a process first asks for a GPU.
void OnHsaStart(int, uint64_t, uint64_t, void**, uint64_t, void*) {
  if (!OpenLog()) return;
  Log("busy\n");
  std::atexit(LogEnd);
}

void WatchForHsa() {
  int (*on_table)(TableCallback, int tables, void* data) = nullptr;
  if (Find(RTLD_DEFAULT, "rocprofiler_at_intercept_table_registration", on_table) &&
      on_table(OnHsaStart, kHsaTable, nullptr) == 0) {
    return;
  }
  if (OpenLog()) Log("error rocprofiler-sdk cannot tell which processes use the GPU\n");
}

}  // namespace
}  // namespace kernelgate::injection

// It returns no tool, as it traces nothing itself.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) void* rocprofiler_configure(uint32_t, const char*,
                                                                              uint32_t, void*) {
  kernelgate::injection::WatchForHsa();
  return nullptr;
}
