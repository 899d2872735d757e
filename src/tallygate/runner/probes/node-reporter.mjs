// Reports the results of `node --test` in the form of Jest's JSON, which names each test's file.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export default async function* report(events) {
  const files = new Map();
  const open = [];
  const entry = (name) => {
    if (!files.has(name)) files.set(name, { name, status: "passed", message: "", assertionResults: [] });
    return files.get(name);
  };
  for await (const { type, data } of events) {
    const place = data?.file?.startsWith("file:") ? fileURLToPath(data.file) : data?.file;
    if (type === "test:stderr" && place) entry(resolve(place)).message += data.message;
    if (type === "test:start") open.splice(data.nesting, Infinity, { name: data.name, place });
    if (type !== "test:pass" && type !== "test:fail") continue;
    const file = entry(resolve(open[0]?.place ?? place ?? "."));
    const error = data.details?.error;
    if (data.nesting === 0 && resolve(data.name) === file.name) {
      // The file itself is reported when it fails to load, or ends before any test has run.
      if (error) Object.assign(file, { status: "failed", message: `Test suite failed to run\n${file.message}` });
      continue;
    }
    const skipped = data.skip !== undefined || data.todo !== undefined;
    if (data.details?.type === "suite" && (!error || error.failureType === "subtestsFailed")) continue;
    const cause = error?.cause ?? error;
    file.assertionResults.push({
      ancestorTitles: open.slice(0, data.nesting).map((each) => each.name),
      title: data.name,
      status: skipped ? "pending" : error ? "failed" : "passed",
      failureMessages: error ? [String(cause?.stack ?? cause)] : [],
    });
  }
  yield JSON.stringify({ testResults: [...files.values()] });
}
