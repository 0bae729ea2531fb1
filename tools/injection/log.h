// How the injection library and the kernelgate command talk. Each process that starts a GPU runtime
// writes a file of its own, named PID-SUFFIX, with a line for each of these:
//   launch START END GRID_X Y Z BLOCK_X Y Z REGISTERS SHARED_BYTES LOCAL_BYTES NAME
//   error TEXT    the trace cannot be trusted
//   busy          the process has begun to use the GPU
//   end           the process is leaving in good order, with every record written

#ifndef KERNELGATE_TOOLS_INJECTION_LOG_H_
#define KERNELGATE_TOOLS_INJECTION_LOG_H_

#include <string_view>

namespace kernelgate::injection {

// The folder for those files.
inline constexpr char kFolderVariable[] = "KERNELGATE_TRACE_FOLDER";
// The libcupti.so for a program that has loaded none itself.
inline constexpr char kCuptiVariable[] = "KERNELGATE_CUPTI";

// The library's own bytes. The command holds them, so every copy of it can trace.
std::string_view Library();

}  // namespace kernelgate::injection

#endif  // KERNELGATE_TOOLS_INJECTION_LOG_H_
