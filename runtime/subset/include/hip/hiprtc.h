#error "<hip/hiprtc.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
