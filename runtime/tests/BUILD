load("//build_defs:cc.bzl", "kg_cc_test")
load("//build_defs:device.bzl", "kg_device_library")

kg_device_library(
    name = "everyday_kernels",
    testonly = True,
    srcs = ["everyday_kernels.hip"],
    hdrs = [
        "everyday_kernels.h",
        "reverse_kernel.h",
    ],
)

kg_cc_test(
    name = "device_test",
    srcs = ["device_test.cc"],
    deps = [
        ":everyday_kernels",
        "//runtime:device",
        "//third_party:abseil",
    ],
)
