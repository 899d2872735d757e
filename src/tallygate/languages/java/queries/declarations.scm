(field_declaration declarator: (variable_declarator name: (_) @name)) @declaration
(method_declaration name: (_) @name !body) @declaration
