load("//build_defs:cc.bzl", "kg_folder_library")

# Records the kernels of any program: with CUPTI, rocprofv3 or the simulator. Start at tracers.h.
kg_folder_library(
    name = "trace",
    copts = ["-O1"],
    generated_srcs = ["//tools/injection:bytes"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//common:exit_codes",
        "//common:files",
        "//common:status_macros",
        "//common:string_view",
        "//common:subprocess",
        "//perf_gates/device_code",
        "//perf_gates/readers",
        "//perf_gates/runner",
        "//runtime/sim:chip",
        "//third_party:abseil",
        "//tools/injection:headers",
        "//tools/project",
    ],
)
