(if_statement condition: (_) @condition body: (_) @governed)
