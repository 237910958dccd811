"""What is asked of domains once they are found."""
