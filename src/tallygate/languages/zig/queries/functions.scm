(function_declaration name: (_) @name body: (_) @body) @function
(variable_declaration
  . (identifier) @name
  [(struct_declaration) (enum_declaration) (union_declaration)]) @scope
