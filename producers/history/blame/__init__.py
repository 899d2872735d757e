"""Which commit wrote each line, from one walk back through history."""
