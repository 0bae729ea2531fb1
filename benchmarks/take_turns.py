#!/usr/bin/env python3
"""Runs a PyTorch script while it holds a lock, but imports PyTorch first. Gates that run side by
side then share the wait for that import, and never the GPU.

Usage: take_turns.py LOCK SCRIPT [ARGUMENT]..."""

import fcntl
import runpy
import sys

import torch

if __name__ == "__main__":
    # This starts the driver, but makes no context. Making one slows another process's kernels.
    torch.cuda.is_available()
    with open(sys.argv[1], "a") as lock:
        sys.argv = sys.argv[2:]
        fcntl.flock(lock, fcntl.LOCK_EX)
        runpy.run_path(sys.argv[0], run_name="__main__")
