"""Seeded sections with known domains and links."""

from spatialmo.simulate.section import simulate

__all__ = ["simulate"]
