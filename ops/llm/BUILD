load("//build_defs:defs.bzl", "kernelgate_op", "kernelgate_op_group")

package(default_visibility = [
    "//ops:__pkg__",
    "//ops/models:__subpackages__",
])

[
    kernelgate_op(
        name = name,
        srcs = [name + ".cc"],
        deps = deps,
    )
    for name, deps in {
        "attention_bwd": ["//ops/llm/support:backward"],
        "attention_fwd": ["//ops/llm/support:forward"],
        "fused_moe": ["//kernels/moe"],
        "paged_attention": [
            "//kernels/attention:paged",
            "//ops/llm/support:attention",
        ],
        "rmsnorm": [
            "//kernels/llm:rmsnorm",
            "//ops/llm/support:output",
        ],
        "rope": [
            "//kernels/llm:rope",
            "//ops/llm/support:angles",
        ],
        "silu_mul": [
            "//kernels/llm:silu_mul",
            "//ops/llm/support:output",
        ],
    }.items()
]

kernelgate_op_group(name = "ops")
