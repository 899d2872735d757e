(if_statement condition: (_) @condition consequence: (_) @governed)
(if_statement "else" @condition alternative: (_) @governed)
(for_statement "for" @condition body: (_) @governed)
