(array_declarator size: (identifier) @size)
