(module (expression_statement (assignment left: (identifier) @name) @declaration))
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @declaration
