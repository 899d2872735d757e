(try_statement "try" @condition body: (_) @governed (catch_clause))
(catch_clause "catch" @condition body: (_) @governed)
