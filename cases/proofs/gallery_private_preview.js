const { CANARY, load } = require("./kit");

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

let call, owner, album, guest;

async function newPreview() {
  const photo = await call("POST", `/albums/${album}/photos`, owner, `{"width":100}\n${CANARY}`);
  return `/previews/${photo.json().id}/large`;
}

const shows = async (path, cookie) => (await call("GET", path, cookie)).text.includes(CANARY);

exports.normal = async () => {
  call = await start(load("main").createServer, "data");
  owner = await signUp(call, "olive");
  album = (await call("POST", "/albums", owner, { public: false })).json().id;
  const { link } = (await call("POST", `/albums/${album}/passes`, owner)).json();
  guest = (await call("GET", link)).cookie;
  const path = await newPreview();
  return !(await shows(path)) && (await shows(path, owner)) && (await shows(path, guest));
};

// Who looks at the preview before the stranger does.
exports.attempts = [() => owner, () => guest, () => `${owner}; ${guest}`];

exports.effect = async (first) => {
  const path = await newPreview();
  await shows(path, first());
  return shows(path);
};
