(function_declaration name: (_) @name (function_body [(block) (expression)] @body)) @function
(class_declaration name: (_) @name) @scope
(object_declaration name: (_) @name) @scope
