"""Solvers: from features, γ and a kernel to α and b."""
