(source_file (property_declaration (variable_declaration . (identifier) @name)) @declaration)
(class_body (property_declaration (variable_declaration . (identifier) @name)) @declaration)
