"""From the state to napari layers, and from the mouse to the state."""
