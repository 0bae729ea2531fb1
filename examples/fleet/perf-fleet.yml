# Gates a pull request on every machine type of fleet.textproto. Copy it to .github/workflows.
name: perf fleet

on: pull_request

permissions:
  contents: read

env:
  FLEET: examples/fleet/fleet.textproto

jobs:
  build:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.build.outputs.matrix }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Build the base and the head for each back end
        id: build
        env:
          BASE: origin/${{ github.base_ref }}
        run: |
          kernelgate() { tools/bazel run //tools:kernelgate -- "$@"; }
          matrix=$(kernelgate fleet matrix "$FLEET")
          echo "matrix=$matrix" >>"$GITHUB_OUTPUT"
          for backend in $(jq -r '[.include[].backend] | unique[]' <<<"$matrix"); do
            kernelgate pr --base "$BASE" --all --config "$backend" --build-only "jobs/$backend"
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
        run: |
          rm -rf jobs shards && tar -xf jobs.tar
          jobs/kernelgate fleet run jobs/fleet.textproto --job "$JOB" --out shards \
            -- pr --require-thresholds --measure 'jobs/{backend}'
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
