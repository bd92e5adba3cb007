"""Reading and writing: a file for each format."""
