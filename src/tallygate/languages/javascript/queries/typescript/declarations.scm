(interface_declaration name: (_) @name) @declaration
(type_alias_declaration name: (_) @name) @declaration
(enum_declaration name: (_) @name) @declaration
