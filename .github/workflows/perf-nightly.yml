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
  nightly:
    runs-on: ${{ vars.KERNELGATE_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 240
    env:
      BACKEND: ${{ vars.KERNELGATE_BACKEND || 'emu' }}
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
