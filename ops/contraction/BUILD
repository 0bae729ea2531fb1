load("//build_defs:defs.bzl", "kernelgate_op_group")
load("//ops:family.bzl", "op_for_each_file")

package(default_visibility = ["//ops:__pkg__"])

op_for_each_file(deps = ["//ops/gemm/support"])

kernelgate_op_group(name = "ops")
