"""Domains corrected by hand, with their history."""

from spatialmo.annotation.model import Annotation, annotation_names

__all__ = ["Annotation", "annotation_names"]
