"""Speed and memory, measured on any dataset folder: `python -m benchmarks --help`."""
