"""Keeping work safe: project files, and the journal that survives a crash."""
