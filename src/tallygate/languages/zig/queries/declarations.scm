(source_file (variable_declaration . (identifier) @name) @declaration)
(test_declaration [(string) (identifier)] @name) @declaration
