"""Study results as a web page."""
