workspace(name = "kernelgate")

load("//build_defs:pinned.bzl", "pinned_repositories")

# For this workspace alone: a project that depends on kernelgate brings its own libraries.
pinned_repositories()
