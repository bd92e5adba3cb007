"""What a network says of the samples: its regulators' activity, and its modules."""
