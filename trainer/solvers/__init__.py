"""Solvers, which find α and b for given features, γ and kernel."""
