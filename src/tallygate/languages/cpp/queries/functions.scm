(function_definition
  declarator: [(function_declarator declarator: [(field_identifier) (destructor_name) (operator_name)] @name)
               (pointer_declarator declarator: (function_declarator declarator: (field_identifier) @name))
               (reference_declarator (function_declarator declarator: [(identifier) (field_identifier) (operator_name)] @name))]
  body: (_) @body) @function
(function_definition
  declarator: [(function_declarator declarator: (qualified_identifier scope: (_) @owner name: (_) @name))
               (_ (function_declarator declarator: (qualified_identifier scope: (_) @owner name: (_) @name)))]
  body: (_) @body) @function
(class_specifier name: (_) @name body: (_)) @scope
(struct_specifier name: (_) @name body: (_)) @scope
(namespace_definition name: (_) @name) @scope
