(comment) @comment
[(string) (raw_string) (heredoc_body)] @string
(command_substitution) @code
