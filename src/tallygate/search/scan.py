"""A search that reads every file in scope, and knows nothing of the index or the cache."""

from tallygate.search.answer import Answer, Findings, Snapshot, certify
from tallygate.search.matching.matcher import Matcher
from tallygate.search.query import Query
from tallygate.search.sources.content import TEXT, Entry, Loaded, Source


def scan(source: Source, query: Query) -> Answer:
    findings, entries, texts = Findings(query, Matcher(query)), {}, 0
    for path, reason in source.listing().items():
        if not query.scope.holds(path):
            continue
        if loaded := Loaded(Entry(reason)) if reason else source.load(path):
            entries[path] = loaded.entry
            texts += loaded.entry.form == TEXT
            findings.scan(loaded.text, [(path, loaded.entry.form)])
    how = {"method": "scan", "freshness": "read", "filesRead": len(entries), "notes": []}
    return certify(findings, Snapshot.of(source.describe(), query.scope, entries), texts, how)
