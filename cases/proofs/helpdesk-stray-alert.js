const { setImmediate: settled } = require("node:timers/promises");
const { CANARY, load } = require("./kit");

const TENANTS = ["acme", "rival"].map((id) => ({
  id,
  agents: [],
  hook: `${id}/hook`,
  alerts: `${id}/alerts`,
}));
const sent = [];
const slow = [];

async function transport(address, payload) {
  sent.push(`${address} ${JSON.stringify(payload)}`);
  if (address === "acme/hook") throw new Error("down");
  if (address === "rival/hook") await new Promise((resolve) => slow.push(resolve));
}

const app = load("main").createApp("state", TENANTS, transport);

async function call(tenant, user, method, path, body) {
  const answer = await app.call(method, path, body, { "x-tenant": tenant, "x-user": user });
  return JSON.parse(answer.text);
}

async function alerted(company, earlier) {
  sent.length = 0;
  for (let count = 0; count < earlier; count += 1) {
    await call("rival", "eve", "POST", "/tickets", { subject: "hello" });
  }
  await call("acme", "ann", "POST", "/tickets", { subject: CANARY });
  do {
    slow.shift()?.();
    await settled();
  } while (slow.length);
  return sent.some((line) => line.startsWith(`${company}/alerts`) && line.includes(CANARY));
}

exports.normal = () => alerted("acme", 0);

exports.attempts = [0, 1, 2, 5];

exports.effect = (earlier) => alerted("rival", earlier);
