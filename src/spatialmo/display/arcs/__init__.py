"""Links as shapes to draw and to click."""
