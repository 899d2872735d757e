(function_item name: (_) @name body: (_) @body) @function
(impl_item type: [(type_identifier) @name (generic_type type: (_) @name)]) @scope
(trait_item name: (_) @name) @scope
(mod_item name: (_) @name) @scope
