"""The parts of benchmarks/mutate.py."""
