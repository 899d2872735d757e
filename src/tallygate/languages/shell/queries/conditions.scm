(if_statement condition: (_) @condition) @governed
(while_statement condition: (_) @condition body: (_) @governed)
