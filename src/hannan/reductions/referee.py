"""The bound of the top-level combiner, under its former name."""

from hannan.reductions.top_combiner import top_bound as referee_bound

__all__ = ["referee_bound"]
