load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = ["//ops:__pkg__"])

_TRANSFORMER = [
    "//ops/models/support:products",
    "//ops/models/support:tokens",
]

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = deps,
    )
    for name, deps in {
        "ffn": ["//ops/models/support:vision"],
        "lenet": ["//ops/models/support:vision"],
        "load_weights": [
            "//kernels/layers:weights",
            "//ops/models/support:net",
        ],
        "lstm": [
            "//kernels/layers:lstm",
            "//ops/models/support:net",
        ],
        "mobilenet_v3": ["//ops/models/support:vision"],
        "tinyllama": _TRANSFORMER + [
            "//ops/llm:rmsnorm",
            "//ops/llm:rope",
            "//ops/llm:silu_mul",
            "//ops/llm/support:angles",
            "//ops/models/support:attention",
        ],
        "transformer_encoder": _TRANSFORMER + [
            "//ops/models/support:encoder_attention",
            "//ops/models/support:norms",
        ],
    }.items()
]

kernelgate_op_group(name = "ops")
