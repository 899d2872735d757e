"""Test files as tests, markers, cases and assertions. Start at `read_suite`."""

from tallygate.analysis.terms import Term
from tallygate.producers.tests.suites.model import Assertion, Case, Marker, Suite, Test
from tallygate.producers.tests.suites.reading import read_suite

__all__ = ["Assertion", "Case", "Marker", "Suite", "Term", "Test", "read_suite"]
