"""Pictures under the spots: reading, placing and aligning them."""
