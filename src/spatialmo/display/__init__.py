"""What a view of the section consists of, for the canvas and for exported figures alike."""
