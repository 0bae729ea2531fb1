// Which compiler built this program's kernels.

#ifndef KERNELGATE_RUNTIME_DEVICE_COMPILER_H_
#define KERNELGATE_RUNTIME_DEVICE_COMPILER_H_

namespace kernelgate::runtime {

// Such as "nvcc 13.0.88".
const char* DeviceCompiler();

}  // namespace kernelgate::runtime

#endif  // KERNELGATE_RUNTIME_DEVICE_COMPILER_H_
