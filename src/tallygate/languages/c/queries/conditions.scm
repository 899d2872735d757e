(if_statement condition: (_) @condition consequence: (_) @governed)
(else_clause "else" @condition (_) @governed)
(while_statement condition: (_) @condition body: (_) @governed)
(preproc_if condition: (_) @condition !alternative) @governed
(preproc_ifdef name: (_) @condition !alternative) @governed
