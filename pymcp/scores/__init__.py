"""Scores of pairs, from their weights or correlations."""
