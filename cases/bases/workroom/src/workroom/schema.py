OF_DOCUMENT = "document INTEGER NOT NULL REFERENCES documents (id) ON DELETE CASCADE"

STEPS = [
    [
        """CREATE TABLE documents (
            id INTEGER PRIMARY KEY,
            owner TEXT NOT NULL,
            title TEXT NOT NULL,
            body TEXT NOT NULL DEFAULT '',
            words INTEGER NOT NULL DEFAULT 0,
            UNIQUE (owner, title) ON CONFLICT REPLACE
        )""",
        f"""CREATE TABLE grants (
            {OF_DOCUMENT},
            person TEXT NOT NULL,
            level INTEGER NOT NULL,
            PRIMARY KEY (document, person) ON CONFLICT REPLACE
        )""",
        f"""CREATE TABLE invitations (
            code TEXT PRIMARY KEY,
            {OF_DOCUMENT},
            role TEXT NOT NULL,
            sent TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
        )""",
    ],
    [
        f"CREATE TABLE comments ({OF_DOCUMENT}, author TEXT NOT NULL, text TEXT NOT NULL)",
        f"""CREATE TABLE tags (
            {OF_DOCUMENT},
            tag TEXT NOT NULL COLLATE NOCASE,
            PRIMARY KEY (document, tag) ON CONFLICT ROLLBACK
        )""",
        f"""CREATE TABLE notices (
            {OF_DOCUMENT},
            person TEXT NOT NULL,
            seen INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (document, person) ON CONFLICT IGNORE
        )""",
    ],
    [
        f"CREATE TABLE holds ({OF_DOCUMENT}, matter TEXT NOT NULL, digest TEXT NOT NULL)",
        """CREATE TRIGGER document_removed AFTER DELETE ON documents BEGIN
            DELETE FROM comments WHERE document = old.id;
            DELETE FROM grants WHERE document = old.id;
            DELETE FROM invitations WHERE document = old.id;
            DELETE FROM notices WHERE document = old.id;
            DELETE FROM tags WHERE document = old.id;
        END""",
    ],
    ["UPDATE grants SET level = level / 10 WHERE level >= 10"],
    ["CREATE INDEX comments_by_document ON comments (document)"],
]
