"""The service that `pymcp serve` starts. Only `settings` can be imported without the extra web."""
