"""Estimators of the association between genes."""
