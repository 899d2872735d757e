"""Housekeeping, done at each start."""

CHORES = [
    "DELETE FROM invitations WHERE sent < datetime('now', '-30 days')",
    "DELETE FROM notices WHERE seen",
]


def run(db):
    with db.transaction():
        for chore in CHORES:
            db.run(chore)
