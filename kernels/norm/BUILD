load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:device.bzl", "kg_device_library")

package(default_visibility = [
    "//benchmarks/memory_probes:__pkg__",
    "//kernels:__subpackages__",
    "//ops:__subpackages__",
])

kg_cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    deps = [
        "//kernels:sizes",
        "//kernels/rows",
        "//kernels/rows:short_rows",
        "//runtime:dtype",
        "//runtime/kernel",
    ],
)

# Each kernel has a library, so that an op builds only its own.
[
    kg_device_library(
        name = file.removesuffix(".hip"),
        srcs = [file],
        deps = [":headers"],
    )
    for file in glob(["*.hip"])
]
