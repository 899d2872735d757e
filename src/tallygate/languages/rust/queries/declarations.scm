(struct_item name: (_) @name) @declaration
(enum_item name: (_) @name) @declaration
(type_item name: (_) @name) @declaration
(const_item name: (_) @name) @declaration
(static_item name: (_) @name) @declaration
(macro_definition name: (_) @name) @declaration
