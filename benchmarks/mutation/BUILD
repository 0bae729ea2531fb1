load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "sh_test")

# benchmarks/mutate.py links this into its profiler.
kg_cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["switch.h"],
    deps = ["//third_party:gtest"],
    alwayslink = True,
)

sh_test(
    name = "mutation_test",
    size = "small",
    srcs = ["mutation_test.py"],
    data = glob(
        ["*.py"],
        exclude = ["*_test.py"],
    ),
    env = {
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": "benchmarks",
    },
)
