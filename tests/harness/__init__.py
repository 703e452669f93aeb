"""What the end-to-end tests and the benchmarks drive the real stack with."""
