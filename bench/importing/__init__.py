"""Cases from the user's own clones. `bench.ossf` and `commits` are the two importers."""
