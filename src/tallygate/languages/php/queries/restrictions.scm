(namespace_use_clause . [(name) (qualified_name)] @module)
(argument name: (_) @option (_) @value .)
(array_element_initializer . (string (string_content) @option) (_) @value .)
