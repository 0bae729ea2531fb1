load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")

kg_cc_library(
    name = "reduction_shape",
    hdrs = ["reduction_shape.h"],
    visibility = ["//ops:__subpackages__"],
)

kg_cc_library(
    name = "plan",
    srcs = [
        "geometry.cc",
        "plan.cc",
        "reduction_plan.cc",
    ],
    hdrs = [
        "geometry.h",
        "plan.h",
        "reduction_plan.h",
    ],
    deps = [
        ":reduction_shape",
        "//kernels:sizes",
        "//runtime:launch",
        "//runtime/kernel",
    ],
)

# Only device files use these headers.
kg_cc_library(
    name = "rows",
    hdrs = [
        "block_reduce.h",
        "kernel.h",
        "op.h",
        "reduction.h",
        "thread_coord.h",
        "tile_iterator.h",
        "values.h",
        "workspace_exchange.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        ":plan",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_cc_library(
    name = "short_rows",
    srcs = ["short_rows_plan.cc"],
    hdrs = [
        "short_rows.h",
        "short_rows_plan.h",
    ],
    visibility = ["//kernels:__subpackages__"],
    deps = [
        ":plan",
        "//kernels:sizes",
        "//runtime/kernel",
    ],
)

kg_cc_test(
    name = "plan_test",
    srcs = [
        "geometry_test.cc",
        "plan_test.cc",
    ],
    deps = [
        ":plan",
        ":short_rows",
    ],
)
