(import (qualified_identifier) @module)
(value_argument . (identifier) @option "=" (_) @value)
