"""Compiled code: arrays in, a tile out. Knows no names, files or threads."""
