"""Judging networks against truth, and simulating data that has one."""
