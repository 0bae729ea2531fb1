load("@kernelgate//build_defs:defs.bzl", "kernelgate_benchmark")
load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "queue_benchmark",
    srcs = ["queue_benchmark.cc"],
    deps = ["@benchmark"],
)

kernelgate_benchmark(
    name = "queue",
    benchmark = ":queue_benchmark",
    device = "any-cpu",
)
