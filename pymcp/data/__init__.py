"""Named, validated arrays: expression, networks and truth."""
