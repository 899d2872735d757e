"use strict";

const { EventEmitter } = require("node:events");
const http = require("node:http");
const { Book } = require("./vendor/tallybook");
const { Router, reply } = require("./http");
const { paperPlan, seatPlan } = require("./seating");
const { loadSettings } = require("./settings");

const PARTS = ["cards", "orders", "payments", "tickets", "notices", "door"];
const REHEARSAL = "/rehearsal";

function createSite(profile, env, seating) {
  const settings = loadSettings(profile);
  const events = new EventEmitter();
  const router = new Router(settings.maxBodyBytes, env.STAFF_KEY);

  // By now the change is stored, so the customer is told that it succeeded.
  function announce(name, ...details) {
    try {
      events.emit(name, ...details);
    } catch (error) {
      console.error(`${settings.site}: ${name}: ${error.message}`);
    }
  }

  const site = { settings, env, seating, events, announce, book: new Book() };
  for (const part of PARTS) require(`./${part}`).mount(router, site);
  return router;
}

function createServer(env) {
  for (const name of ["SEATING_URL", "STAFF_KEY", "PAYMENT_SECRET"]) {
    if (!env[name]) throw new Error(`Set ${name}.`);
  }
  const live = createSite(env.TICKETING_PROFILE ?? "base", env, seatPlan(env.SEATING_URL));
  const rehearsal = createSite("rehearsal", env, paperPlan());
  return http.createServer((req, res) => {
    const [path] = req.url.split("?");
    const answer = path.startsWith(`${REHEARSAL}/`)
      ? rehearsal.handle(req, path.slice(REHEARSAL.length))
      : live.handle(req, path);
    reply(res, answer);
  });
}

if (require.main === module) createServer(process.env).listen(Number(process.env.PORT ?? 8080));

module.exports = { createServer };
