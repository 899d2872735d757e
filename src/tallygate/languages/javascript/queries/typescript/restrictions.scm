(import_require_clause source: (_) @module)
