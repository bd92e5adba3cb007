"""What is done to expression before any method sees it."""
