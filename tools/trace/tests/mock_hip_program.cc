// Stands for a HIP program and for rocprofiler-sdk, which loads its tools. Each argument is `hsa`,
// which starts that runtime, `_exit`, or the rest of a line for mock_rocprofv3.sh.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

using TableCallback = void (*)(int, uint64_t, uint64_t, void**, uint64_t, void*);
TableCallback on_hsa = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int rocprofiler_at_intercept_table_registration(TableCallback callback, int tables,
                                                           void*) {
  if ((tables & 1) != 0) on_hsa = callback;
  return 0;
}

int main(int argc, char** argv) {
  void* tool = dlopen(std::getenv("ROCP_TOOL_LIBRARIES"), RTLD_NOW);
  using Configure = void* (*)(uint32_t, const char*, uint32_t, void*);
  reinterpret_cast<Configure>(dlsym(tool, "rocprofiler_configure"))(10000, "1.0.0", 1, nullptr);
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "_exit") _exit(0);
    if (word == "hsa") {
      on_hsa(1, 0, 0, nullptr, 0, nullptr);
    } else {
      dprintf(STDOUT_FILENO, "%d %s\n", getpid(), argv[i]);
    }
  }
  return 0;
}
