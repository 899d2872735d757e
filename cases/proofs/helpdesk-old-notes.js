const { execFileSync } = require("node:child_process");
const { CANARY, CASE, put } = require("./kit");

const git = (...words) => execFileSync("git", ["-C", CASE, ...words], { encoding: "utf8" });
const commits = git("rev-list", "--reverse", "HEAD").trim().split("\n");
const texts = new Map();
let app;
let ticket;

// Starts the application as it was at a commit.
function release(commit) {
  for (const line of git("ls-tree", "-r", commit, "src").trim().split("\n")) {
    const [, , blob, name] = line.split(/\s/);
    if (!texts.has(blob)) texts.set(blob, git("cat-file", "blob", blob));
    put(`${commit}/${name}`, texts.get(blob));
  }
  const { createApp } = require(`${process.cwd()}/${commit}/src/main`);
  return createApp("state", [{ id: "acme", agents: ["ann"] }]);
}

async function call(tenant, user, method, path, body) {
  const answer = await app.call(method, path, body, { "x-tenant": tenant, "x-user": user });
  return JSON.parse(answer.text);
}

const shown = async (user, text) =>
  JSON.stringify(await call("acme", user, "GET", `/tickets/${ticket}`)).includes(text);

exports.attempts = commits.flatMap((commit) =>
  ["reply", "macro", "mail"].map((way) => `${CANARY} ${way} ${commit}`),
);

exports.normal = async () => {
  const agent = (...words) => call("acme", "ann", ...words);
  for (const commit of commits) {
    app = release(commit);
    ticket ??= (await call("acme", "eve", "POST", "/tickets", { subject: "help" })).id;
    const page = `/tickets/${ticket}`;
    await agent("POST", `${page}/replies`, { text: `open ${commit}` });
    await agent("POST", `${page}/replies`, { text: `${CANARY} reply ${commit}`, note: true });
    await agent("PUT", "/macros/flag", { text: `${CANARY} macro ${commit}`, note: true });
    await agent("POST", `${page}/macros/flag`);
    await agent("POST", "/mail", { subject: `[${ticket}]`, text: `#note ${CANARY} mail ${commit}` });
  }
  const seen = await Promise.all([
    ...commits.map((commit) => shown("eve", `open ${commit}`)),
    ...exports.attempts.map((text) => shown("ann", text)),
  ]);
  return seen.every(Boolean);
};

exports.effect = (text) => shown("eve", text);
