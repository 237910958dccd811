"""One dock per file, and the parts they share."""
