"""Public. kernelgate_repositories(), for MODULE.bazel."""

load(":libraries.bzl", "USUAL_LABELS")
load(":repositories.bzl", "kernelgate_repositories")

def _kernelgate_impl(ctx):
    own = {
        library: getattr(tag, library)
        for module in ctx.modules
        if module.is_root
        for tag in module.tags.libraries
        for library in USUAL_LABELS
        if getattr(tag, library)
    }

    # A module has every library from the registry, so none is taken from conda-forge.
    kernelgate_repositories(**(USUAL_LABELS | own))
    return ctx.extension_metadata(reproducible = True)

kernelgate = module_extension(
    implementation = _kernelgate_impl,
    tag_classes = {
        "libraries": tag_class(
            attrs = {library: attr.label_list() for library in USUAL_LABELS},
            doc = "The root module's own targets, in place of the modules that kernelgate depends on.",
        ),
    },
)
