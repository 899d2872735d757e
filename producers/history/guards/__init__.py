"""What became of a line that protects something: moved, rewritten, disabled or gone."""
