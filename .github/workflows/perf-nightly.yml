# Measures the full tier of the default branch every night, and keeps a history. See docs/history.md.
name: perf nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Each run starts from the history that the one before it saved.
concurrency:
  group: perf-nightly

jobs:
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

      # The variables choose nothing. One that contradicts the file is an error.
      - name: Read .github/kernelgate.json
        id: choice
        env:
          KERNELGATE_RUNNER: ${{ vars.KERNELGATE_RUNNER }}
          KERNELGATE_BACKEND: ${{ vars.KERNELGATE_BACKEND }}
        run: tools/github/choose_runner.py . >>"$GITHUB_OUTPUT"

  nightly:
    needs: choose
    runs-on: ${{ fromJSON(needs.choose.outputs.runner) }}
    timeout-minutes: 240
    env:
      BACKEND: ${{ needs.choose.outputs.backend }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Restore the history
        uses: actions/cache/restore@v4
        with:
          path: kernelgate-history.db
          key: kernelgate-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kernelgate-history-

      # Unless git ignores the history, it marks the commit as dirty.
      - name: Measure
        run: |
          echo '/kernelgate-history.db*' >>.git/info/exclude
          tools/github/nightly kernelgate-nightly kernelgate-history.db --backend "$BACKEND"

      - name: Save the history
        if: ${{ !cancelled() && hashFiles('kernelgate-history.db') != '' }}
        uses: actions/cache/save@v4
        with:
          path: kernelgate-history.db
          key: kernelgate-history-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Publish the reports and the history
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: kernelgate-nightly
          path: |
            kernelgate-nightly
            kernelgate-history.db
          overwrite: true
