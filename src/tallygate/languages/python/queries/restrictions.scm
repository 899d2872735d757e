(import_statement name: [(dotted_name) @module (aliased_import name: (_) @module)])
(import_from_statement module_name: (_) @module)
(import_from_statement
  module_name: (_) @module
  name: [(dotted_name) @member (aliased_import name: (_) @member)])
(call
  function: [(identifier) @loader (attribute attribute: (_) @loader)]
  arguments: (argument_list . (string) @module)
  (#any-of? @loader "__import__" "import_module"))
(keyword_argument name: (_) @option value: (_) @value)
(default_parameter name: (_) @option value: (_) @value)
(typed_default_parameter name: (_) @option value: (_) @value)
(pair key: (_) @option value: (_) @value)
