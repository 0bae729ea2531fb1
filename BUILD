exports_files([
    ".clang-format",
    "WORKSPACE",
])
