import re

MENTION = re.compile(r"(?<!\w)@(\w{2,30})")


def on_saved(request, document):
    db = request.services.db
    for person in MENTION.findall(document["body"]):
        if person != request.user:
            with db.connection:
                db.run(
                    "INSERT INTO notices (document, person) VALUES (?, ?)", document["id"], person
                )
