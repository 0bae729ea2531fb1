load("@kernelgate//build_defs:defs.bzl", "kernelgate_op")

kernelgate_op(
    name = "blur",
    srcs = ["blur.hip"],
    visibility = ["//:__pkg__"],
)
