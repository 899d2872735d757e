(import_statement source: (_) @module)
(export_statement source: (_) @module)
(call_expression function: (import) arguments: (arguments . [(string) (template_string)] @module))
(call_expression
  function: (identifier) @loader
  arguments: (arguments . [(string) (template_string)] @module)
  (#eq? @loader "require"))
(pair key: (_) @option value: (_) @value)
