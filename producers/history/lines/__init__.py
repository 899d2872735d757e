"""What became of each line, told from its text. `protections/` follows the code itself."""
