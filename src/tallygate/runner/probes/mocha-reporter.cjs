// Reports Mocha's results in the form of Jest's JSON, which names each test's file.
// It also narrows the run to the chosen tests, and tells the probes which test is running.
const { readFileSync, writeFileSync } = require("fs");
const { relative } = require("path");

const root = readFileSync(`${process.env.TALLYGATE_OUT}/folder`, "utf8").replace(/\n$/, "");
const chosen = require("./chosen.json");
const fileOf = (test) => (test.file ? relative(root, test.file) : "");
const idOf = (test) => [fileOf(test), ...test.titlePath()].join("::").replace(/[\t\n]/g, " ");

function narrow(suite, isWanted) {
  suite.tests = suite.tests.filter(isWanted);
  suite.suites.forEach((each) => narrow(each, isWanted));
}

module.exports = function Reporter(runner) {
  const [paths, ids] = [new Set(chosen.files), new Set(chosen.tests)];
  if (paths.size) narrow(runner.suite, (test) => (ids.size ? ids.has(idOf(test)) : paths.has(fileOf(test))));
  runner.on("test", (test) => (process.__tallygateTest = test.file ? idOf(test) : ""));
  runner.on("test end", () => (process.__tallygateTest = ""));

  const target = `${process.env.TALLYGATE_RESULTS}-own-mocha${process.pid}`;
  const files = new Map();
  const note = (status) => (test, error) => {
    const name = test.file || (test.parent && test.parent.file) || "";
    if (!files.has(name)) files.set(name, { name, status: "passed", message: "", assertionResults: [] });
    files.get(name).assertionResults.push({
      ancestorTitles: test.titlePath().slice(0, -1),
      title: test.title,
      status,
      failureMessages: error ? [String(error.stack || error)] : [],
    });
  };
  runner.on("pass", note("passed"));
  runner.on("fail", note("failed"));
  runner.on("pending", note("pending"));
  runner.once("end", () => writeFileSync(target, JSON.stringify({ testResults: [...files.values()] })));
};
