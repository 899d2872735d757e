(assignment left: (constant) @name) @declaration
