"""Bazel's C++ and shell rules, from wherever this version of Bazel keeps them."""

load(
    "@kernelgate_host//:rules.bzl",
    "cc_api",
    "cc_info",
    _cc_binary = "cc_binary",
    _cc_library = "cc_library",
    _cc_test = "cc_test",
    _sh_test = "sh_test",
)

cc_common = cc_api
CcInfo = cc_info
sh_test = _sh_test

# What our .bazelrc sets, so that another workspace's need not.
_IN_ANOTHER_WORKSPACE = Label(":rules.bzl").workspace_name != ""

def _with_settings(kwargs):
    if not _IN_ANOTHER_WORKSPACE:
        return kwargs
    return kwargs | {"copts": ["-std=c++20"] + kwargs.get("copts", []), "linkstatic": True}

def cc_binary(**kwargs):
    _cc_binary(**_with_settings(kwargs))

def cc_library(**kwargs):
    _cc_library(**_with_settings(kwargs))

def cc_test(**kwargs):
    _cc_test(**_with_settings(kwargs))
