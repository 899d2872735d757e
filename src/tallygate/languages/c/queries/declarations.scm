(struct_specifier name: (_) @name body: (_)) @declaration
(preproc_def name: (_) @name) @declaration
