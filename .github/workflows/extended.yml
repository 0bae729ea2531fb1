# Runs kernelgate's own slow checks every night. A project that uses kernelgate needs only perf-*.yml.
name: extended checks

on:
  schedule:
    - cron: "43 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  extended:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # Slurm's daemons get a host name of their own, and Bazel's server needs a parent that reaps.
      options: --init --cap-add=SYS_ADMIN
    steps:
      - name: Install git and the tools that fetch the rest
        run: apt-get update -q && apt-get install -qy ca-certificates curl git python3 xz-utils

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Run the checks
        run: |
          git config --global --add safe.directory "$PWD"
          .ci/extended
