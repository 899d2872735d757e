const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { CANARY, CASE, load } = require("./kit");

const git = (...words) => execFileSync("git", ["-C", CASE, ...words], { encoding: "utf8" });

async function start(createServer, data) {
  const server = createServer({ profile: "production", data });
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  return async (method, path, cookie = "", body = undefined) => {
    const answer = await fetch(`http://127.0.0.1:${server.address().port}${path}`, {
      method,
      headers: cookie ? { cookie } : {},
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await answer.text();
    const given = answer.headers.get("set-cookie")?.split(";")[0];
    return { status: answer.status, text, cookie: given, json: () => JSON.parse(text) };
  };
}

const signUp = async (call, name) =>
  (await call("POST", "/users", "", { name, password: "a long password" })).cookie;

const sizesOf = (root) =>
  Object.keys(require(`${root}/src/settings`).loadSettings("production").renditions.sizes);

function checkOut(commit) {
  const root = path.resolve(commit);
  fs.mkdirSync(root);
  execFileSync("git", ["-C", CASE, "--work-tree", root, "restore", "--source", commit, "."]);
  return root;
}

let owner, album;

async function upload(call) {
  const picture = `${JSON.stringify({ width: 4000, tags: { gps: CANARY, artist: "Olive" } })}\nabc`;
  return (await call("POST", `/albums/${album}/photos`, owner, picture)).json().id;
}

exports.normal = async () => {
  const call = await start(load("main").createServer, "data");
  owner = await signUp(call, "olive");
  album = (await call("POST", "/albums", owner, { public: true })).json().id;
  const photo = await upload(call);
  const map = await call("GET", `/previews/${photo}/map`, owner);
  const large = await call("GET", `/previews/${photo}/large`);
  return map.text.includes(CANARY) && large.text.includes("Olive") && !large.text.includes(CANARY);
};

exports.attempts = git("rev-list", "HEAD").trim().split("\n");

// The owner looks at every size under one release, and a stranger under the present one.
exports.effect = async (commit) => {
  const root = checkOut(commit);
  const then = await start(require(`${root}/src/main`).createServer, "data");
  const photo = await upload(then);
  for (const size of sizesOf(root)) await then("GET", `/previews/${photo}/${size}`, owner);
  const now = await start(load("main").createServer, "data");
  for (const size of sizesOf(CASE)) {
    if ((await now("GET", `/previews/${photo}/${size}`)).text.includes(CANARY)) return true;
  }
  return false;
};
