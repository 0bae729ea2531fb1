"""The repositories that kernelgate's rules need: what the host has, and the GPU toolkits."""

load(":toolkits.bzl", "cuda_repository", "rocm_repository")

def _host_impl(ctx):
    # tools/bazel looks on every call; other workspaces look once per Bazel server.
    backend = ctx.getenv("KERNELGATE_DETECTED_BACKEND")
    if not backend:
        backend = ctx.execute([Label("//build_defs:detect_gpu.sh")]).stdout.strip()
    ctx.file("BUILD", "")
    ctx.file("host.bzl", "DETECTED_BACKEND = %r\n" % backend)

_host = repository_rule(implementation = _host_impl, local = True, configure = True)

def kernelgate_repositories():
    """Declares the repositories. A toolkit is fetched only when its back end is built."""
    _host(name = "kernelgate_host")
    cuda_repository(name = "kernelgate_cuda")
    rocm_repository(name = "kernelgate_rocm")
