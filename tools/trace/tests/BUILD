load("//build_defs:rules.bzl", "cc_binary", "sh_test")

cc_binary(
    name = "libcupti.so",
    testonly = True,
    srcs = ["mock_cupti.cc"],
    copts = [
        "-fPIC",
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    # So that it is found as the driver too.
    linkopts = ["-Wl,-soname,libcuda.so.1"],
    linkshared = True,
    deps = [
        "//tools/injection:headers",
        "@kernelgate_cupti//:headers",
    ],
)

cc_binary(
    name = "mock_program",
    testonly = True,
    srcs = ["mock_program.cc"],
    linkopts = ["-ldl"],
)

cc_binary(
    name = "mock_hip_program",
    testonly = True,
    srcs = ["mock_hip_program.cc"],
    linkopts = [
        "-ldl",
        "-rdynamic",
    ],
)

sh_test(
    name = "trace_test",
    size = "small",
    timeout = "moderate",
    srcs = ["trace_test.sh"],
    data = [
        "mock_rocprofv3.sh",
        ":libcupti.so",
        ":mock_hip_program",
        ":mock_program",
        "//testing/tests:expect.sh",
        "//tools:kernelgate",
    ],
)
