(import_declaration [(identifier) (scoped_identifier)] @module)
(element_value_pair key: (_) @option value: (_) @value)
(method_invocation name: (_) @option arguments: (argument_list . (_) @value))
