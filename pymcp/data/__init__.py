"""Named, validated arrays: expression, truth, and what a network holds."""
