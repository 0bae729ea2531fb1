"""Repositories made from the environment that tools/bazel creates. Not for other workspaces."""

load(":cpu.bzl", "highway_repository", "riscv64_repository")
load(":formats.bzl", "FORMAT_LIBRARIES")
load(":libraries.bzl", "USUAL_LABELS")
load(":repositories.bzl", "kernelgate_repositories")
load(":toolkits.bzl", "pinned_environment")

_LIBRARIES_BUILD = """
package(default_visibility = ["//visibility:public"])

exports_files(["protoc"])

[
    cc_library(
        name = name,
        hdrs = glob([name + "/**"]),
        includes = [name],
        linkopts = ["-L{prefix}/lib", "-Wl,--as-needed"] + ["-l" + library for library in libraries],
        deps = deps,
    )
    for name, libraries, deps in {libraries}
]
"""

def _pinned_libraries_impl(ctx):
    prefix = ctx.getenv("KERNELGATE_PREFIX")
    if not prefix:
        fail("KERNELGATE_PREFIX is not set: run Bazel through tools/bazel (Bazelisk does so by itself)")
    abseil = sorted([
        path.basename[len("lib"):-len(".so")]
        for path in ctx.path(prefix + "/lib").readdir()
        if path.basename.startswith("libabsl_") and path.basename.endswith(".so")
    ])

    # Each target has an include folder of its own, so it exposes no other library's headers.
    libraries = [
        ("abseil", ["absl"], abseil, []),
        ("benchmark", ["benchmark"], ["benchmark"], []),
        ("boost_math", ["boost/math"], [], []),
        ("cli11", ["CLI"], [], []),
        ("gtest", ["gtest", "gmock"], ["gmock", "gtest"], []),
        ("gtest_main", [], ["gmock_main"], [":gtest"]),
        ("protobuf", ["google", "utf8_range.h", "utf8_validity.h"], ["protobuf"], [":abseil"]),
        ("simdjson", ["simdjson.h"], ["simdjson"], []),
        ("yaml_cpp", ["yaml-cpp"], ["yaml-cpp"], []),
    ]
    for name, headers, _, _ in libraries:
        for header in headers:
            ctx.symlink(prefix + "/include/" + header, name + "/" + header)
    ctx.symlink(prefix + "/bin/protoc", "protoc")
    ctx.file("BUILD", _LIBRARIES_BUILD.format(
        prefix = prefix,
        libraries = repr([(name, link, deps) for name, _, link, deps in libraries]),
    ))

_pinned_libraries = repository_rule(implementation = _pinned_libraries_impl)

def _pinned_plotly_impl(ctx):
    packages = pinned_environment(ctx, "charts") + "/lib/python3.12/site-packages"
    ctx.symlink(packages + "/plotly/package_data/plotly.min.js", "plotly.min.js")

    # A bundle takes the licence from here.
    for path in ctx.path(packages).readdir():
        if path.basename.startswith("plotly-"):
            ctx.symlink(str(path) + "/licenses/LICENSE.txt", "LICENSE.txt")
    ctx.file("BUILD", 'exports_files(["plotly.min.js"])\n')

_pinned_plotly = repository_rule(implementation = _pinned_plotly_impl)

def _pinned_cupti_impl(ctx):
    ctx.symlink(pinned_environment(ctx, "cupti") + "/targets/x86_64-linux/include", "include")
    ctx.file("BUILD", 'cc_library(name = "headers", hdrs = glob(["include/*.h", "include/crt/*.h", "include/Open*/*.h"]), includes = ["include"], visibility = ["//visibility:public"])\n')

# Only tests use it.
_pinned_cupti = repository_rule(implementation = _pinned_cupti_impl)

def _stand_in_impl(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

_stand_in = repository_rule(implementation = _stand_in_impl, attrs = {"files": attr.string_dict()})

def _forward_to_native(rules):
    return "".join(["def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(rule) for rule in rules])

def pinned_repositories():
    """Declares the pinned libraries, stand-ins for what Bazel would download, and the rest."""
    _pinned_libraries(name = "kernelgate_pinned")
    _pinned_plotly(name = "kernelgate_plotly")
    _pinned_cupti(name = "kernelgate_cupti")
    libraries = {library: "@kernelgate_pinned//:" + library for library in USUAL_LABELS if library not in FORMAT_LIBRARIES}
    kernelgate_repositories(**dict(libraries, plotly = "@kernelgate_plotly//:plotly.min.js"))
    highway_repository(name = "kernelgate_highway")
    riscv64_repository(name = "kernelgate_riscv64")
    _stand_in(name = "rules_cc", files = {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward_to_native([
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_proto_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ]),
    })
    _stand_in(name = "rules_python", files = {
        "python/BUILD": "",
        "python/defs.bzl": _forward_to_native(["py_binary", "py_library", "py_test"]),
    })
    _stand_in(name = "bazel_skylib", files = {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(name, **kwargs):\n    native.filegroup(name = name)\n",
    })
    _stand_in(name = "remote_coverage_tools", files = {
        "BUILD": "\n".join([
            'filegroup(name = "%s", visibility = ["//visibility:public"])' % name
            for name in ["coverage_report_generator", "lcov_merger"]
        ]),
    })
