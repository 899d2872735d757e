(import_spec path: (_) @module)
(keyed_element . (literal_element) @option (literal_element (_) @value))
