load("//build_defs:cc.bzl", "kg_cc_library")
load("//build_defs:rules.bzl", "cc_binary")

# The library that --trace has the GPU's runtime load into a program. It builds with no toolkit.

kg_cc_library(
    name = "headers",
    hdrs = [
        "cupti_api.h",
        "log.h",
        "writer.h",
    ],
    visibility = ["//tools/trace:__subpackages__"],
)

cc_binary(
    name = "libkernelgate_injection.so",
    srcs = [
        "cupti.cc",
        "rocprofiler.cc",
        "writer.cc",
    ],
    copts = [
        "-fPIC",
        "-fno-exceptions",
        "-fvisibility=hidden",
    ],
    linkopts = [
        "-Wl,--as-needed,-s",
        "-ldl",
        "-pthread",
    ],
    linkshared = True,
    deps = [":headers"],
)

genrule(
    name = "bytes",
    srcs = [":libkernelgate_injection.so"],
    outs = ["bytes.cc"],
    cmd = "sh $(execpath embed.sh) $< $@",
    tools = ["embed.sh"],
    visibility = ["//tools/trace:__pkg__"],
)
