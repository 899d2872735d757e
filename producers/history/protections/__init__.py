"""What a check stands before and rests on, and whether that still holds after a change."""
