(use_declaration
  argument: [(identifier) (scoped_identifier) (use_wildcard) (use_as_clause)] @module)
(use_declaration argument: (use_list (_) @module))
(scoped_use_list path: (_) @module list: (use_list (_) @member))
(extern_crate_declaration name: (_) @module)
(field_initializer field: (_) @option value: (_) @value)
