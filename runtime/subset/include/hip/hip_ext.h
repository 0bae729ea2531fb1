#error "<hip/hip_ext.h> is outside kernelgate's HIP subset: see docs/hip-subset.md"
