(public_field_definition
  name: (_) @name
  value: [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)] @function)
(abstract_class_declaration name: (_) @name) @scope
(internal_module name: (_) @name) @scope
