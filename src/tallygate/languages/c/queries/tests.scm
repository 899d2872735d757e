; `repairs.py` turns a test's macro into a function, whose type says which arguments name it.
(function_definition
  type: (_) @_form
  declarator: (function_declarator parameters: (parameter_list . (_) @name))
  body: (_) @body
  (#eq? @_form "A")) @declaration
(function_definition
  type: (_) @_form
  declarator: (function_declarator parameters: (parameter_list . (_) @owner . (_) @name))
  body: (_) @body
  (#eq? @_form "B")) @declaration
