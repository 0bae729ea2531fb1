"""Rules for kernelgate's own C++, whose headers are included as "kernelgate/<path>"."""

load(":recipe.bzl", "NOT_IN_LIBRARY", "UNOPTIMISED_COPTS")
load(":rules.bzl", "cc_library", "cc_test")

def _unity(name, srcs):
    """Joins .cc files into one translation unit, so their private names must differ.

    Most of the time that a host file takes to compile goes on library headers.
    """
    if len(srcs) < 2:
        return srcs
    native.genrule(
        name = name + ".unity",
        srcs = srcs,
        outs = [name + ".unity.cc"],
        cmd = """for file in $(SRCS); do printf '#line 1 "%s"\\n' $$file; cat $$file; done >$@""",
        visibility = ["//visibility:private"],
    )
    return select({
        Label("//build_defs:compiled_separately"): srcs,
        "//conditions:default": [name + ".unity.cc"],
    })

def kg_cc_library(name, **kwargs):
    cc_library(name = name, strip_include_prefix = "/", include_prefix = "kernelgate", **kwargs)

def kg_folder_library(name, generated_srcs = [], **kwargs):
    """All the C++ of this folder, as one library and one translation unit.

    Since a folder is one target, Bazel refuses a cycle between folders. The CMake build looks for
    this macro's name in BUILD files, and compiles the same files together.

    Args:
      name: of the library.
      generated_srcs: more sources, each compiled by itself.
      **kwargs: for the cc_library.
    """
    kg_cc_library(
        name = name,
        srcs = _unity(name, native.glob(["*.cc"], exclude = NOT_IN_LIBRARY)) + generated_srcs,
        hdrs = native.glob(["*.h"], exclude = NOT_IN_LIBRARY),
        **kwargs
    )

def kg_cc_test(name, srcs = [], deps = [], copts = [], size = "small", timeout = "moderate", **kwargs):
    cc_test(
        name = name,
        srcs = _unity(name, srcs),
        copts = UNOPTIMISED_COPTS + copts,
        size = size,
        timeout = timeout,
        deps = deps + [Label("//third_party:gtest_main")],
        **kwargs
    )

def kg_proto_library(name, deps = [], visibility = None):
    """C++ for NAME.proto, which others import as "kernelgate/<path>".

    Args:
      name: the file's stem. The library is NAME_proto.
      deps: stems of the files in this package that it imports, directly or not.
      visibility: of the library.
    """
    protoc = Label("//third_party:protoc")
    path = "kernelgate/%s/%s" % (native.package_name(), name)
    native.genrule(
        name = name + "_protoc",
        srcs = [stem + ".proto" for stem in [name] + deps],
        outs = [name + ".pb.h", name + ".pb.cc"],
        tools = [protoc],
        cmd = " && ".join([
            "out=$$(mktemp -d)",
            "$(execpath {protoc}) -Ikernelgate/{package}=$$(dirname $(execpath {name}.proto)) --cpp_out=$$out {path}.proto",
            "mv $$out/{path}.pb.h $$out/{path}.pb.cc $(RULEDIR)",
            "rm -r $$out",
        ]).format(protoc = protoc, package = native.package_name(), name = name, path = path),
    )
    kg_cc_library(
        name = name + "_proto",
        srcs = [name + ".pb.cc"],
        hdrs = [name + ".pb.h"],
        copts = ["-w", "-Os"],
        visibility = visibility,
        deps = [":%s_proto" % stem for stem in deps] + [Label("//third_party:protobuf")],
    )
