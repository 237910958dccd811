"""The napari plugin: views of what `spatialmo` computes."""
