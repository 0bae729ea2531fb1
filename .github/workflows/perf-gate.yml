# Gates a pull request. This runs the pull request's code, so it has no secret and cannot write.
# perf-comment.yml posts its report. See docs/ci.md.
name: perf gate

# Every label runs the gate, since GitHub counts a skipped job as a pass.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

concurrency:
  group: perf-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # GitHub passes no variables to a fork's pull request, so a committed file says where to gate.
  choose:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      runner: ${{ steps.choice.outputs.runner }}
      backend: ${{ steps.choice.outputs.backend }}
    steps:
      - uses: actions/checkout@v5
        with:
          sparse-checkout: |
            .github
            tools/github
          persist-credentials: false

      # The base branch's file decides, unless the pull request is the one that adds it.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.base_ref }}
          path: kernelgate-base
          sparse-checkout: .github
          persist-credentials: false

      # The variables choose nothing. One that contradicts the file is an error.
      - name: Read .github/kernelgate.json
        id: choice
        env:
          KERNELGATE_RUNNER: ${{ vars.KERNELGATE_RUNNER }}
          KERNELGATE_BACKEND: ${{ vars.KERNELGATE_BACKEND }}
        run: tools/github/choose_runner.py kernelgate-base . >>"$GITHUB_OUTPUT"

  measure:
    needs: choose
    runs-on: ${{ fromJSON(needs.choose.outputs.runner) }}
    timeout-minutes: 90
    env:
      BACKEND: ${{ needs.choose.outputs.backend }}
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Gate
        run: tools/github/gate kernelgate-report --base "$BASE" --backend "$BACKEND" --require-thresholds

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: kernelgate-report
          path: kernelgate-report
          overwrite: true

  # The check to require. If `choose` fails, `measure` is skipped, which GitHub counts as a pass.
  gate:
    needs: measure
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - name: Pass only if the gate ran and passed
        env:
          RESULT: ${{ needs.measure.result }}
        run: |
          echo "measure: $RESULT"
          test "$RESULT" = success

  # Spills, occupancy and matrix instructions, for AMD and NVIDIA, with the pinned compilers. HIP's
  # headers come from Debian 12.
  resources:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    env:
      KERNELGATE_TOOLKITS: pinned
    steps:
      - name: Install what the build needs
        run: |
          apt-get update -q
          apt-get install -qy --no-install-recommends ca-certificates curl git
          git config --global safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Gate
        run: tools/github/resources --require-thresholds
