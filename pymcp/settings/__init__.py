"""Options, each with its default, rule and help. Nothing heavy is imported here."""
