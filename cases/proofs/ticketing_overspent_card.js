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
const staff = (path, body) => call("POST", path, body, { "x-staff-key": "staff" });
const newCard = async (value) => (await staff("/cards", { value })).code;
const refund = (ticket) => call("POST", `/tickets/${ticket}/refund`);

// The seat plan keeps one answer back until the proof releases it, so nothing depends on timing.
let holdNext = null;

function seatPlan(req, res) {
  const hold = holdNext;
  holdNext = null;
  if (hold) hold(() => giveSeats(req, res));
  else giveSeats(req, res);
}

exports.normal = async () => {
  await start(seatPlan);
  const card = await newCard(5000);
  const [ticket] = (await order(["Ann"], card)).tickets;
  const refused = (await order(["Ben"], card)).error;
  await refund(ticket);
  return refused && (await order(["Ben"], card)).state === "paid";
};

// How many tickets are bought, and how many of them returned, while a first order waits.
exports.attempts = [
  [1, 0],
  [2, 0],
  [2, 1],
  [2, 2],
];

exports.effect = async ([bought, returned]) => {
  const card = await newCard(10000);
  const held = new Promise((resolve) => (holdNext = resolve));
  const slow = order(["Ann", "Ben"], card);
  const release = await held;
  const { tickets } = await order(Array(bought).fill("Cy"), card);
  for (const ticket of tickets.splice(0, returned)) await refund(ticket);
  release();
  return tickets.length + ((await slow).tickets?.length ?? 0) > 2;
};
