# The gate's command. It has no GPU dependency.
cc_binary(
    name = "kernelgate",
    visibility = ["//visibility:public"],
    deps = ["//tools/cli"],
)
