import re
import sqlite3
from contextlib import suppress

HASHTAG = re.compile(r"(?<!\w)#(\w{2,30})")


def on_saving(request, document):
    db = request.services.db
    db.run("DELETE FROM tags WHERE document = ?", document["id"])
    for tag in sorted(set(HASHTAG.findall(document["body"]))):
        with suppress(sqlite3.IntegrityError):
            db.run("INSERT INTO tags VALUES (?, ?)", document["id"], tag)
