load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

kg_cc_library(
    name = "definitions",
    hdrs = glob(["*.h"]),
    deps = [
        "//kernels/norm:headers",
        "//ops/reduce:axes",
        "//testing:op",
    ],
)

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = [
            ":definitions",
            "//kernels/norm:" + kernel,
        ],
    )
    for name, kernel in {
        "bnorm_bwd": "batchnorm_gradient",
        "bnorm_fwd": "batchnorm_forward",
        "bnorm_infer": "batchnorm_inference",
        "groupnorm": "layernorm",
        "groupnorm_bwd_data": "data_gradient",
        "groupnorm_bwd_gamma_beta": "weight_gradient",
        "layernorm_bwd_data": "data_gradient",
        "layernorm_bwd_gamma_beta": "weight_gradient",
        "layernorm_fwd": "layernorm",
    }.items()
]

kernelgate_op(
    name = "softmax",
    srcs = ["softmax.cc"],
    deps = ["//kernels/softmax"],
)

kernelgate_op_group(name = "ops")
