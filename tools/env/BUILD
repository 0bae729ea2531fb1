load("//build_defs:rules.bzl", "sh_test")

exports_files(glob(["*"]))

sh_test(
    name = "ensure_test",
    size = "small",
    srcs = ["ensure_test.sh"],
    data = [
        "base.txt",
        "cache_dir",
        "ensure",
        "//testing/tests:expect.sh",
    ],
)
