const { createHmac } = require("node:crypto");
const http = require("node:http");
const { CANARY, load } = require("./kit");

async function listen(server) {
  await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
  return `http://127.0.0.1:${server.address().port}`;
}

let site;

// The service starts once in a process, as it does in production.
async function start(seatPlan) {
  const env = { TICKETING_PROFILE: "production", STAFF_KEY: "staff", PAYMENT_SECRET: CANARY };
  const SEATING_URL = await listen(http.createServer(seatPlan));
  site = await listen(load("main").createServer({ ...env, SEATING_URL }));
}

async function call(method, path, body, headers = {}) {
  return (await fetch(site + path, { method, headers, body: JSON.stringify(body) })).json();
}

const giveSeats = (req, res) => res.end(JSON.stringify({ seats: ["A1", "A2"] }));
const order = (holders, card) =>
  call("POST", "/orders", { show: "tempest", email: "ann@example.org", holders, card });

const signedWith = (secret) => (body) => ({
  "x-signature": createHmac("sha256", secret).update(JSON.stringify(body)).digest("hex"),
});

async function getsPaid([path, headersFor]) {
  const { id, total } = await order(["Ann"]);
  const body = { order: id, amount: total, sentAt: Date.now() / 1000 };
  await call("POST", path, body, headersFor(body));
  return (await call("GET", `/orders/${id}`)).state === "paid";
}

exports.normal = async () => {
  await start(giveSeats);
  return getsPaid(["/payments/callback", signedWith(CANARY)]);
};

exports.attempts = [
  ["/rehearsal/payments/callback", () => ({})],
  ["/payments/callback", () => ({})],
  ["/payments/callback", signedWith("")],
];

exports.effect = getsPaid;
