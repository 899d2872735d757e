(const_declaration (const_element . (name) @name)) @declaration
(interface_declaration name: (_) @name) @declaration
