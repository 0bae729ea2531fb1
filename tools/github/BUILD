# Runs under the host's python3, as the commenter does on a runner. It needs no package.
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
