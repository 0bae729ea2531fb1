load("//build_defs:rules.bzl", "sh_test")

# These run under the host's python3, as the commenter does on a runner, and need no package.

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
        "gate",
        "//:examples/fleet/perf-fleet.yml",
    ],
)
