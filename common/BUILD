# The CPU runner cannot link abseil, so a target here that does without it must stay that way.

load("//build_defs:cc.bzl", "kg_cc_library", "kg_cc_test")
load("//build_defs:recipe.bzl", "UNOPTIMISED_COPTS")

package(default_visibility = ["//:__subpackages__"])

kg_cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["//third_party:abseil"],
)

kg_cc_library(
    name = "exit_codes",
    hdrs = ["exit_codes.h"],
)

kg_cc_library(
    name = "string_util",
    srcs = ["string_util.cc"],
    hdrs = ["string_util.h"],
)

kg_cc_library(
    name = "file_io",
    srcs = ["file_io.cc"],
    hdrs = ["file_io.h"],
    deps = [":string_util"],
)

kg_cc_library(
    name = "string_view",
    hdrs = ["string_view.h"],
    deps = ["//third_party:abseil"],
)

kg_cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        ":file_io",
        ":status_macros",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    deps = ["//third_party:abseil"],
)

kg_cc_library(
    name = "folder_lock",
    srcs = ["folder_lock.cc"],
    hdrs = ["folder_lock.h"],
    deps = [
        ":subprocess",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    implementation_deps = ["//third_party:rapidjson"],
)

kg_cc_library(
    name = "cpp_names",
    srcs = ["cpp_names.cc"],
    hdrs = ["cpp_names.h"],
    implementation_deps = [":text"],
)

kg_cc_library(
    name = "json_writer",
    hdrs = ["json_writer.h"],
    deps = [
        ":text",
        "//third_party:rapidjson",
    ],
)

kg_cc_library(
    name = "units",
    srcs = ["units.cc"],
    hdrs = ["units.h"],
    deps = [":string_util"],
)

kg_cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    deps = [":text"],
)

kg_cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":string_view",
        ":text",
        "//third_party:abseil",
    ],
)

kg_cc_library(
    name = "command_line",
    srcs = ["command_line.cc"],
    hdrs = [
        "command_line.h",
        "shared_flags.h",
    ],
    copts = UNOPTIMISED_COPTS,
    deps = [
        ":exit_codes",
        ":string_util",
        "//third_party:cli11",
    ],
)

kg_cc_library(
    name = "duration_flag",
    hdrs = ["duration_flag.h"],
    deps = [
        ":command_line",
        "//third_party:abseil",
    ],
)

kg_cc_test(
    name = "common_test",
    srcs = ["common_test.cc"],
    deps = [
        ":files",
        ":subprocess",
    ],
)

genrule(
    name = "version_number",
    srcs = ["//:VERSION"],
    outs = ["version_number.h"],
    cmd = "echo \"#define KERNELGATE_VERSION \\\"$$(cat $<)\\\"\" >$@",
)

kg_cc_library(
    name = "version",
    srcs = ["version.cc"],
    hdrs = [
        "version.h",
        "version_number.h",
    ],
)
