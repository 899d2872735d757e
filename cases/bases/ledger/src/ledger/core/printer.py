"""Lays out plain-text documents in 72 columns."""

from textwrap import wrap

WIDTH = 72


def cents(amount):
    whole, part = divmod(abs(amount), 100)
    return f"{'-' * (amount < 0)}{whole}.{part:02}"


class Printer:
    def __init__(self):
        self.lines = []

    def heading(self, title):
        self.lines += ["", title, "-" * min(len(title), WIDTH)]

    def item(self, label, amount):
        *above, last = wrap(label, WIDTH - 16) or [""]
        self.lines += [*above, f"{last:<{WIDTH - 16}}{cents(amount):>16}"]

    def total(self, amounts):
        self.item("Total", sum(amounts))

    def text(self):
        lines, self.lines = self.lines, []
        return "\n".join(lines).strip()
