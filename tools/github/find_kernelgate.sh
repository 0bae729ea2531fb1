# shellcheck shell=bash disable=SC2034
# Sets the array `kernelgate` to the command: $KERNELGATE, the one on PATH, or one that Bazel builds.
if [[ -n ${KERNELGATE:-} ]]; then
  kernelgate=("$KERNELGATE")
elif grep -qsF 'workspace(name = "kernelgate")' WORKSPACE; then
  kernelgate=(tools/bazel run //tools:kernelgate --)
elif command -v kernelgate >/dev/null; then
  kernelgate=(kernelgate)
else
  kernelgate=(bazel run @kernelgate//tools:kernelgate --)
fi
