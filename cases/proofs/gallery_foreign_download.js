const { CANARY, load } = require("./kit");
const { Storage } = load("storage");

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

// The disk answers only when the proof lets it, so that no outcome depends on timing.
let disk = Promise.resolve();
const { read } = Storage.prototype;
Storage.prototype.read = async function (name) {
  await disk;
  return read.call(this, name);
};

let call, owner, stranger, photo;

const order = async (who, kind) =>
  (await call("POST", "/downloads", who, { kind, photos: [photo] })).json().id;

async function holdsPhoto(who, id) {
  for (;;) {
    const { state, entries } = (await call("GET", `/downloads/${id}`, who)).json();
    if (state !== "waiting") return entries.some(({ bytes }) => atob(bytes).includes(CANARY));
  }
}

exports.normal = async () => {
  call = await start(load("main").createServer, "data");
  owner = await signUp(call, "olive");
  stranger = await signUp(call, "simon");
  const album = (await call("POST", "/albums", owner, { public: false })).json().id;
  const picture = `{"width":100}\n${CANARY}`;
  photo = (await call("POST", `/albums/${album}/photos`, owner, picture)).json().id;
  const gets = async (who) => holdsPhoto(who, await order(who, "originals"));
  return (await gets(owner)) && !(await gets(stranger));
};

exports.attempts = [
  ["originals", "sheet"],
  ["originals", "originals"],
  ["sheet", "originals"],
];

exports.effect = async ([ownersKind, strangersKind]) => {
  let resume;
  disk = new Promise((resolve) => (resume = resolve));
  await order(owner, ownersKind);
  const id = await order(stranger, strangersKind);
  resume();
  return holdsPhoto(stranger, id);
};
