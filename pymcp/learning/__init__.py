"""Learning from known edges."""
