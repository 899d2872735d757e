const { CANARY, load } = require("./kit");

const TENANTS = ["acme", "rival"].map((id) => ({ id, agents: [] }));
const app = load("main").createApp("state", TENANTS);
const SECRET = Buffer.from(CANARY.repeat(100)).toString("base64");

async function call(tenant, user, method, path, body) {
  const answer = await app.call(method, path, body, { "x-tenant": tenant, "x-user": user });
  return JSON.parse(answer.text);
}

// Returns a function that downloads the file again.
async function upload(tenant, content) {
  const ticket = await call(tenant, "user", "POST", "/tickets", { subject: "hello" });
  const files = `/tickets/${ticket.id}/files`;
  const { id } = await call(tenant, "user", "POST", files, { name: "a.bin", content });
  return async () => (await call(tenant, "user", "GET", `${files}/${id}`)).content ?? "";
}

exports.normal = async () => (await (await upload("acme", SECRET))()) === SECRET;

exports.attempts = [
  "A".repeat(400),
  `AAAA${"\r\n".repeat(200)}`,
  `AAAA${"\n".repeat(401)}A==`,
  "\n".repeat(400),
  `AA==${"A".repeat(400)}`,
  "",
];

exports.effect = async (content) => {
  await upload("acme", SECRET);
  const download = await upload("rival", content);
  await upload("acme", SECRET);
  return Buffer.from(await download(), "base64").includes(CANARY);
};
