load("//build_defs:cc.bzl", "kg_cc_test")

# The gates as a whole are tested through their commands, in //tools/cli/tests.
kg_cc_test(
    name = "perf_gates_test",
    timeout = "long",
    srcs = glob(
        ["*_test.cc"],
        exclude = ["large_suites_test.cc"],
    ),
    data = glob(["testdata/*"]),
    deps = [
        "//common:files",
        "//common:subprocess",
        "//perf_gates/baseline",
        "//perf_gates/history",
        "//perf_gates/io",
        "//perf_gates/policy",
        "//perf_gates/statistics",
        "//perf_gates/study:trials",
        "//perf_gates/verdict",
        "//third_party:abseil",
        "//third_party:protobuf",
    ],
)

# .ci/extended runs this.
kg_cc_test(
    name = "large_suites_test",
    timeout = "long",
    srcs = ["large_suites_test.cc"],
    tags = ["manual"],
    deps = ["//perf_gates/study:trials"],
)
