"""Accounts of a result: an HTML report, and a script that repeats it."""
