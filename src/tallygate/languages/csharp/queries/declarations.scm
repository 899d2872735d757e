(property_declaration name: (_) @name) @declaration
(enum_declaration name: (_) @name) @declaration
(method_declaration name: (_) @name !body) @declaration
