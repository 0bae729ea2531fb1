load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kernelgate_op(
    name = "copy_bytes",
    srcs = ["copy_bytes.cc"],
    deps = [
        "//kernels/copy",
        "//kernels/peers:runtime_copy",
    ],
)

kernelgate_op_group(name = "ops")
