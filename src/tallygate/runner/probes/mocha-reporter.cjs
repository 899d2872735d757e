// Reports Mocha's results in the form of Jest's JSON, which names each test's file.
const { writeFileSync } = require("fs");

module.exports = function Reporter(runner) {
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
