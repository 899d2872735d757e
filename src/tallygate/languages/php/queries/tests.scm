(function_call_expression
  function: (name) @_word
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument (_ body: (_) @body)))
  (#any-of? @_word "it" "test" "describe")) @declaration
