(type_spec name: (_) @name) @declaration
(source_file (const_declaration (const_spec . name: (identifier) @name) @declaration))
(source_file (var_declaration (var_spec . name: (identifier) @name) @declaration))
