(call
  method: (identifier) @_loader
  arguments: (argument_list . (string (string_content) @module))
  (#any-of? @_loader "require" "require_relative"))
(pair key: (_) @option value: (_) @value)
