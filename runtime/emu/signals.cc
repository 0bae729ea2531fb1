#include "kernelgate/runtime/emu/signals.h"

#include <signal.h>
#include <unistd.h>

#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/fiber.h"

namespace kernelgate::emu::internal {
namespace {

constexpr int kSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE, SIGABRT};

struct sigaction previous_actions[NSIG];
stack_t previous_stack;
// The handler needs a stack of its own when the thread's has overflowed.
char handler_stack[128 << 10];

void OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  const bool sent = info->si_code <= 0;
  if (!in_kernel || (sent && info->si_pid != getpid())) {
    // Not the kernel's doing. A faulting instruction runs again and reaches the old handler.
    sigaction(signal, &previous_actions[signal], nullptr);
    if (sent || signal == SIGTRAP) raise(signal);
    return;
  }
  switch (signal) {
    case SIGSEGV:
    case SIGBUS:
      if (AllStacks().Holds(AddressOf(info->si_addr), 1)) {
        Fault(hipErrorLaunchFailure, "stack overflow");
      }
      Fault(hipErrorIllegalAddress, "illegal or misaligned memory access (address %p)",
            info->si_addr);
    case SIGFPE:
      Fault(hipErrorLaunchFailure, "integer division by zero");
    case SIGABRT:
      Fault(hipErrorLaunchFailure, "abort, or a failed assertion");
    default:
      Fault(hipErrorLaunchFailure, "trap");
  }
}

}  // namespace

CrashCatcher::CrashCatcher() {
  const stack_t stack = {.ss_sp = handler_stack, .ss_flags = 0, .ss_size = sizeof(handler_stack)};
  sigaltstack(&stack, &previous_stack);
  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  // A fault never returns from the handler, so the signal must not be blocked in it.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : kSignals) sigaction(signal, &action, &previous_actions[signal]);
}

CrashCatcher::~CrashCatcher() {
  for (const int signal : kSignals) sigaction(signal, &previous_actions[signal], nullptr);
  sigaltstack(&previous_stack, nullptr);
}

}  // namespace kernelgate::emu::internal
