// The release, from the file VERSION.

#ifndef KERNELGATE_COMMON_VERSION_H_
#define KERNELGATE_COMMON_VERSION_H_

namespace kernelgate {

// Such as "0.1.0".
const char* Version();

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_VERSION_H_
