"""Builds the corpus and measures phisat beside LLVM. See docs/benchmarks.md."""
