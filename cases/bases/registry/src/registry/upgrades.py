"""The step to each version of the database. A step is dropped once production has run it."""

STEPS = {
    5: "UPDATE packages SET summary = trim(summary)",
}
