"""A right is written PROJECT:ACTION."""

from functools import total_ordering

from depot.values import Words

ACTIONS = ("publish", "yank", "download")


@total_ordering
class Scope(Words):
    def __ge__(self, other):
        return self.words.issuperset(other.words)


def scope_for(action, projects):
    return Scope.of(f"{project}:{action}" for project in projects)


def scope_of_person(projects, person):
    return Scope.of(
        f"{project.name}:{action}"
        for project in projects.values()
        if person in project.maintainers
        for action in ACTIONS
    )
