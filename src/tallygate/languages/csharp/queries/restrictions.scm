(using_directive [(identifier) (qualified_name)] @module .)
(argument name: (_) @option (_) @value .)
(initializer_expression (assignment_expression left: (_) @option right: (_) @value))
