CREATE TABLE IF NOT EXISTS packages (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    summary TEXT NOT NULL,
    private INTEGER NOT NULL,
    shelf TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS maintainers (
    package INTEGER NOT NULL,
    account TEXT NOT NULL,
    PRIMARY KEY (package, account)
);

CREATE TABLE IF NOT EXISTS releases (
    package INTEGER NOT NULL,
    version TEXT NOT NULL,
    withdrawn INTEGER NOT NULL,
    PRIMARY KEY (package, version)
);

CREATE TABLE IF NOT EXISTS retired (name TEXT PRIMARY KEY COLLATE NOCASE);

CREATE TRIGGER IF NOT EXISTS package_deleted AFTER DELETE ON packages
BEGIN
    DELETE FROM releases WHERE package = OLD.id;
    DELETE FROM maintainers WHERE package = OLD.id;
END;
