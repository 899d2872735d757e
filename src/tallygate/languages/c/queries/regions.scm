(comment) @comment
[(string_literal) (char_literal)] @string
