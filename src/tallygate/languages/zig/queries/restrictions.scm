(builtin_function (builtin_identifier) @loader (arguments (string) @module) (#eq? @loader "@import"))
(initializer_list
  (assignment_expression left: (field_expression member: (_) @option) right: (_) @value))
