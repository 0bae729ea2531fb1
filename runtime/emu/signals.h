// Turns a kernel's crash into a fault.

#ifndef KERNELGATE_RUNTIME_EMU_SIGNALS_H_
#define KERNELGATE_RUNTIME_EMU_SIGNALS_H_

namespace kernelgate::emu::internal {

// While one lives, it has the signals of a crash. The program's own handlers are back afterwards.
class CrashCatcher {
 public:
  CrashCatcher();
  ~CrashCatcher();
  CrashCatcher(const CrashCatcher&) = delete;
  CrashCatcher& operator=(const CrashCatcher&) = delete;
};

}  // namespace kernelgate::emu::internal

#endif  // KERNELGATE_RUNTIME_EMU_SIGNALS_H_
