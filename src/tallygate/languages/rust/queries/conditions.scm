(if_expression condition: (_) @condition consequence: (_) @governed)
(else_clause "else" @condition (_) @governed)
(while_expression condition: (_) @condition body: (_) @governed)
