"""Detects crawler traps: families of similar URLs whose pages have stopped showing anything new."""

from hirsel.shared.web.traps.families import Family, observe, pass_over, wants_sketch
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.sketches import Sketch, sketch

__all__ = ["Family", "Sketch", "family", "observe", "pass_over", "sketch", "wants_sketch"]
