(call_expression
  function: (_) @_word
  arguments: (arguments . [(string) (template_string)] @name [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_word "^(Deno[.])?[xf]?(it|test|specify|describe|context|suite|[a-z]+Test)([.](only|skip|todo|fixme|fails?|failing|concurrent|serial|describe))*([.](each|for|skipIf|runIf)[(`]|$)")) @declaration
