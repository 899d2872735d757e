(program (lexical_declaration (variable_declarator name: (identifier) @name) @declaration))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @declaration))
