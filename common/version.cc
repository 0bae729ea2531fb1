#include "kernelgate/common/version.h"

// CMake defines it. Bazel cannot read a file into a flag, and makes this header.
#ifndef KERNELGATE_VERSION
#include "kernelgate/common/version_number.h"
#endif

const char* kernelgate::Version() { return KERNELGATE_VERSION; }
