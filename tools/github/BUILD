load("//build_defs:rules.bzl", "sh_test")

filegroup(
    name = "nightly_script",
    srcs = [
        "find_kernelgate.sh",
        "nightly",
    ],
    visibility = ["//tools/cli/tests:__pkg__"],
)

# These run under the host's python3, as the commenter does on a runner, and need no package.

sh_test(
    name = "choose_runner_test",
    size = "small",
    timeout = "moderate",
    srcs = ["choose_runner_test.py"],
    data = [
        "choose_runner.py",
        "//:.github/workflows/perf-gate.yml",
        "//:.github/workflows/perf-nightly.yml",
    ],
)

sh_test(
    name = "comment_test",
    size = "small",
    timeout = "moderate",
    srcs = ["comment_test.py"],
    data = [
        "comment.py",
        "github_api.py",
        "mock_github.py",
    ],
    env = {"PYTHONDONTWRITEBYTECODE": "1"},
)

sh_test(
    name = "gate_test",
    size = "small",
    timeout = "moderate",
    srcs = ["gate_test.py"],
    data = [
        "approved.py",
        "find_kernelgate.sh",
        "gate",
        "//:examples/fleet/perf-fleet.yml",
    ],
)

sh_test(
    name = "resources_test",
    size = "small",
    srcs = ["resources_test.sh"],
    data = [
        "find_kernelgate.sh",
        "resources",
        "//testing/tests:expect.sh",
    ],
)
