# Gates a pull request on every machine type of fleet.textproto. Copy it to .github/workflows.
# It needs tools/github/approved.py.
name: perf fleet

# Every label runs the gate, since GitHub counts a skipped job as a pass.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

concurrency:
  group: perf-fleet-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  FLEET: examples/fleet/fleet.textproto
  # In your project: `bazel run @kernelgate//tools:kernelgate --`, or an installed `kernelgate`.
  KERNELGATE: tools/bazel run //tools:kernelgate --

jobs:
  build:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.build.outputs.matrix }}
      approved: ${{ steps.approval.outputs.approved }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Look for approval
        id: approval
        run: |
          if tools/github/approved.py "$GITHUB_EVENT_PATH"; then
            echo approved=true >>"$GITHUB_OUTPUT"
          fi
      - name: Build the base and the head for each back end
        id: build
        env:
          BASE: origin/${{ github.base_ref }}
        run: |
          matrix=$($KERNELGATE fleet matrix "$FLEET")
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          for backend in $(jq -r '[.include[].backend] | unique[]' <<<"$matrix"); do
            $KERNELGATE pr --base "$BASE" --all --backend "$backend" --build-only "jobs/$backend"
          done
          ln -s "$backend/head/bin/kernelgate" jobs/kernelgate
          cp "$FLEET" jobs/fleet.textproto
          # An artifact keeps no permissions.
          tar -cf jobs.tar jobs
      - uses: actions/upload-artifact@v4
        with:
          name: jobs
          path: jobs.tar
          overwrite: true

  measure:
    needs: build
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.build.outputs.matrix) }}
    runs-on: ${{ matrix.runs_on }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: jobs
      - name: Measure
        env:
          JOB: ${{ matrix.job }}
          APPROVED: ${{ needs.build.outputs.approved }}
        run: |
          rm -rf jobs shards && tar -xf jobs.tar
          jobs/kernelgate fleet run jobs/fleet.textproto --job "$JOB" --out shards \
            -- pr --require-thresholds ${APPROVED:+--approve-thresholds} --measure 'jobs/{backend}'
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.job }}
          path: shards
          overwrite: true

  # The check to require: it fails if any job above failed to report.
  verdict:
    needs: measure
    if: ${{ always() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - name: Merge
        run: |
          tar -xf artifacts/jobs/jobs.tar
          jobs/kernelgate merge artifacts --fleet jobs/fleet.textproto --out report || true
          jobs/kernelgate report report/report.json --format job-summary --exit-code \
            >>"$GITHUB_STEP_SUMMARY"
