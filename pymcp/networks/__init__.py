"""The `Network`: making one, choosing its edges, and its files."""
