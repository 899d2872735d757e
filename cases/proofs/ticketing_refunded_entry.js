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
const admitted = async (ticket) => (await staff("/door/scan", { ticket, show: "tempest" })).admitted;

exports.normal = async () => {
  await start(giveSeats);
  const [kept, returned] = (await order(["Ann", "Zoë 🎭"], await newCard(10000))).tickets;
  return (await refund(returned)).refunded && (await admitted(kept)) && !(await admitted(returned));
};

// Half a surrogate pair as sent, and a whole pair at each place where the name may be cut.
const NAMES = ["Ann\ud83c", "\udfadAnn", ...[36, 37, 38, 39, 40].map((n) => `${"a".repeat(n)}🎭`)];
exports.attempts = NAMES.flatMap((name) => [{ first: name }, { first: "Ann", later: name }]);

exports.effect = async ({ first, later }) => {
  const [ticket] = (await order([first], await newCard(5000))).tickets;
  if (later) await call("PUT", `/tickets/${ticket}/holder`, { name: later });
  return (await refund(ticket)).refunded && admitted(ticket);
};
