"""Figures for the window, files and reports. A chart is a function that draws on a Figure."""
