from dataclasses import dataclass


@dataclass(frozen=True)
class Words:
    words: frozenset

    @classmethod
    def of(cls, words):
        return cls(frozenset(words))

    def __iter__(self):
        return iter(sorted(self.words))

    def __str__(self):
        return " ".join(self)

    def __le__(self, other):
        return self.words <= other.words

    def without(self, other):
        return self.of(self.words - other.words)
