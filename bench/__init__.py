"""Slipway's benchmarks. docs/benchmarks.md says how each figure is measured."""
