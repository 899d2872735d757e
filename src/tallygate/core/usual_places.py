"""Where tools write their reports unless they are told otherwise."""

# In order of preference, from the root of a project.
COVERAGE_REPORTS = (
    *(".coverage", "coverage.json", "coverage.xml", "lcov.info", "cover.out", "coverage.out"),
    *("coverage/coverage-final.json", "coverage/lcov.info", "coverage.cobertura.xml"),
    *("coverage/coverage.json", "coverage/.resultset.json"),
    *("target/site/jacoco/jacoco.xml", "build/reports/jacoco/test/jacocoTestReport.xml"),
    *("clover.xml", "build/logs/clover.xml", "coverage/clover.xml"),
    "target/site/clover/clover.xml",
)
