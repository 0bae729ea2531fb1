load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "kg_device_library")

package(default_visibility = ["//ops:__subpackages__"])

kg_cc_library(
    name = "cublas",
    srcs = ["cublas.cc"],
    hdrs = ["cublas.h"],
    implementation_deps = ["//runtime:cublas_headers"],
    linkopts = ["-ldl"],
    deps = [
        "//kernels/gemm",
        "//runtime:launch",
    ],
)

kg_device_library(
    name = "runtime_copy",
    srcs = ["runtime_copy.hip"],
    hdrs = ["runtime_copy.h"],
    deps = ["//runtime:launch"],
)
