"""What can be painted on the spots, and in which colours."""
