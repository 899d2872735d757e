"""Generated histories."""

import random
import subprocess

# Repeated lines make diffs ambiguous, which is where two implementations part.
COMMON = ["", "}", "    return None", "    }", "else:"]
FOLDERS = ["", "lib/", "lib/deep/", "a b/"]


def generate(project, seed, merges=True):
    """Edits, moves, renames, copies and merges that add lines of their own, on wrong clocks."""
    chance = random.Random(seed)
    serial = iter(range(10**6))

    def lines(count):
        return [
            chance.choice(COMMON)
            if chance.random() < 0.4
            else f"  unique line number {next(serial)}"
            for _ in range(count)
        ]

    def edited(old):
        at, to = chance.randrange(len(old) + 1), chance.randrange(len(old) + 1)
        cut, rest = old[at : at + 3], old[:at] + old[at + 3 :]
        return (
            rest[:to] + cut + rest[to:]
            if chance.random() < 0.3
            else rest[:at] + lines(4) + rest[at:]
        )

    def name():
        return f"{chance.choice(FOLDERS)}f{chance.randrange(9)}.txt"

    trees, stream = [], []
    for number in range(45):
        parents = [number - 1] if number else []
        if merges and number > 3:
            parents = chance.sample(range(number - 4, number), chance.choice([1, 1, 2, 2, 3]))
        tree = dict(trees[parents[0]]) if parents else {name(): lines(n) for n in (8, 20, 40, 150)}
        for other in parents[1:]:
            for path, theirs in trees[other].items():
                ours = tree.get(path, theirs)
                tree[path] = chance.choice(
                    [ours, theirs, ours[: len(ours) // 2] + theirs[len(theirs) // 2 :]]
                )
        for _ in range(chance.randint(0, 3)):
            path, roll = chance.choice(sorted(tree)), chance.random()
            if roll < 0.6 or not merges:
                tree[path] = edited(tree[path])
            elif roll < 0.9:
                moved = tree.pop(path)
                for _ in range(chance.choice([0, 1, 4])):
                    moved = edited(moved)
                tree[name()] = moved
            else:
                tree[name()] = edited(tree[path])
        trees.append(tree)
        stream.append(
            f"commit refs/heads/main\nmark :{number + 1}\n"
            f"committer T <t@example.invalid> {10**9 + number * 60 + chance.randint(-200, 200)} +0000\n"
            f"data <<END\nCommit {number}\nEND\n"
        )
        stream += [f"{'merge' if n else 'from'} :{p + 1}\n" for n, p in enumerate(parents)]
        stream.append("deleteall\n")
        for path, content in tree.items():
            stream.append(f"M 100644 inline {path}\ndata <<END\n" + "\n".join(content) + "\nEND\n")
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream), text=True, check=True)
    return project.git("rev-parse", "main"), trees
