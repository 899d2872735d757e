(call_expression . (string_literal) @name . (annotated_lambda (lambda_literal) @body)) @declaration
(call_expression
  . (call_expression . (identifier) @_word (value_arguments . (value_argument . (string_literal) @name)))
  . (annotated_lambda (lambda_literal) @body)
  (#match? @_word "^[xf`]?(test|it|should|context|describe|[gG]iven|[wW]hen|[tT]hen|feature|scenario|expect)`?$")) @declaration
