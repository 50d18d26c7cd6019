"""Notices when a family of URLs has stopped giving anything new."""

from shared.traps.families import Family, observe, pass_over, wants_sketch
from shared.traps.shapes import family
from shared.traps.sketches import Sketch, sketch

__all__ = ["Family", "Sketch", "family", "observe", "pass_over", "sketch", "wants_sketch"]
