CREATE TABLE IF NOT EXISTS uploads (
    account TEXT NOT NULL,
    ticket TEXT NOT NULL,
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (account, ticket)
);

CREATE TABLE IF NOT EXISTS files (
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TRIGGER IF NOT EXISTS upload_received AFTER INSERT ON uploads
BEGIN
    INSERT OR REPLACE INTO files VALUES (NEW.name, NEW.version, NEW.content);
END;

CREATE TRIGGER IF NOT EXISTS file_changed BEFORE UPDATE ON files
BEGIN
    SELECT RAISE(ABORT, 'files are permanent');
END;

CREATE TRIGGER IF NOT EXISTS file_deleted BEFORE DELETE ON files
BEGIN
    SELECT RAISE(ABORT, 'files are permanent');
END;
