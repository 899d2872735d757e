(call
  method: (identifier) @_word
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @name)
  block: (_ body: (_)? @body)
  (#match? @_word "^([xf]?(describe|context|feature|it|specify|example|scenario)|test|should|shared_examples(_for)?)$")) @declaration
