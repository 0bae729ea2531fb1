"""Rules for kernelgate's own C++, whose headers are included as "kernelgate/<path>"."""

load(":rules.bzl", "cc_library", "cc_test")

def kg_cc_library(name, **kwargs):
    cc_library(name = name, strip_include_prefix = "/", include_prefix = "kernelgate", **kwargs)

def kg_cc_test(name, deps = [], copts = [], size = "small", timeout = "moderate", **kwargs):
    cc_test(
        name = name,
        # Optimising GoogleTest's macros takes far longer than running them.
        copts = ["-O0", "-U_FORTIFY_SOURCE"] + copts,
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
