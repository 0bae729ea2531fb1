load(":abseil.bzl", "abseil_options")
load(":backend.bzl", "BACKENDS", "bool_setting", "resolved_backend", "string_setting")

package(default_visibility = ["//visibility:public"])

exports_files([
    "architectures.sh",
    "benchmark_gate.sh.in",
    "compile_device.sh",
    "copy_licences.sh",
    "detect_gpu.sh",
    "embed.sh",
    "find_toolkit.sh",
    "isolate_op.sh",
    "runner_gate.sh.in",
    "unpack_debs.sh",
])

# compile_device.sh and the files that it reads.
filegroup(
    name = "device_recipe",
    srcs = [
        "compile_device.sh",
        "device_headers.sh",
        "device_options.sh",
        "emulator_compiler.sh",
        "emulator_passes.sh",
    ],
)

abseil_options(name = "abseil_options")

string_setting(
    name = "backend",
    build_setting_default = "auto",
)

bool_setting(
    name = "explicit_backend",
    build_setting_default = False,
)

# The ops that `kernelgate bundle --op` builds, with commas between them.
string_setting(
    name = "chosen_ops",
    build_setting_default = "",
)

# Compiles each of kernelgate's own host files by itself.
bool_setting(
    name = "separate_files",
    build_setting_default = False,
)

config_setting(
    name = "compiled_separately",
    flag_values = {":separate_files": "true"},
)

resolved_backend(
    name = "resolved_backend",
    backend = ":backend",
    explicit = ":explicit_backend",
)

platform(
    name = "riscv64",
    constraint_values = [
        "@platforms//cpu:riscv64",
        "@platforms//os:linux",
    ],
)

# :cuda, :rocm and :emu, for select().
[
    config_setting(
        name = backend,
        flag_values = {":resolved_backend": backend},
    )
    for backend in BACKENDS
]

# It holds together with :rocm, and wins where a select() names both.
config_setting(
    name = "sim",
    flag_values = {
        ":backend": "sim",
        ":resolved_backend": "rocm",
    },
)
