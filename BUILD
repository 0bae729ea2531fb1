exports_files([
    ".clang-format",
    "VERSION",
    "WORKSPACE",
    "examples/fleet/perf-fleet.yml",
])
