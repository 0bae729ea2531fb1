load("@kernelgate//build_defs:defs.bzl", "kernelgate_profiler")

# Every op. `kernelgate pr` and `kernelgate bundle` build it.
kernelgate_profiler(
    name = "profiler",
    ops = ["//kernels:blur"],
)
