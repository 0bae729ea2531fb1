# Kernels written as HIP usually is, with nothing of kernelgate's in them.

load("//build_defs:defs.bzl", "kernelgate_op")

THRESHOLDS = "//testing/tests/ordinary_hip/thresholds"

kernelgate_op(
    name = "dot",
    srcs = ["dot.hip"],
    thresholds = THRESHOLDS,
)

kernelgate_op(
    name = "histogram",
    srcs = ["histogram.hip"],
    # To show that both tests can be sharded.
    exec_properties = {"test.gpu": "any"},
    shard_count = 2,
    thresholds = THRESHOLDS,
)

# Here the kernel's own file is not touched at all.
kernelgate_op(
    name = "half_matmul",
    srcs = ["half_matmul_op.hip"],
    hdrs = ["half_matmul.hip"],
    thresholds = THRESHOLDS,
)
