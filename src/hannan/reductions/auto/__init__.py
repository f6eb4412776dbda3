"""The default rule for combining forecasts. docs/default.md describes the recipe."""

from hannan.reductions.auto.recipe import Auto, Convex

__all__ = ["Auto", "Convex"]
