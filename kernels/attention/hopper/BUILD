load("//build_defs:device.bzl", "kg_device_library")

[
    kg_device_library(
        name = name,
        srcs = [source],
        hdrs = glob(["*.h"]),
        visibility = ["//kernels/attention:__pkg__"],
        deps = [
            "//kernels/attention:headers",
            "//kernels/gemm/hopper",
        ],
    )
    for name, source in {
        "backward": "backward.hip",
        "forward": "launch.hip",
    }.items()
]
