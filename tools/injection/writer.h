// Writes a process's log. The library uses only the C library, as the program may have any C++
// library or none.

#ifndef KERNELGATE_TOOLS_INJECTION_WRITER_H_
#define KERNELGATE_TOOLS_INJECTION_WRITER_H_

#include <dlfcn.h>

namespace kernelgate::injection {

// False if no log is asked for, or if this process has one already.
bool OpenLog();

// A forked child has our state and our exit handler, but the log is its parent's.
bool OwnsLog();

__attribute__((format(printf, 1, 2))) void Log(const char* format, ...);

template <typename Function>
bool Find(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace kernelgate::injection

#endif  // KERNELGATE_TOOLS_INJECTION_WRITER_H_
