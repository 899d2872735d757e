const { Routes } = require("../web");

const routes = new Routes({ agents: true });
const DAY = 24 * 60 * 60 * 1000;

routes.on("GET", "/reports/activity", (request) => {
  const since = Date.now() - Number(request.query.get("days") ?? 7) * DAY;
  const counts = new Map();
  for (const { author, at } of request.services.journal.read("entry")) {
    if (at >= since) counts.set(author, (counts.get(author) ?? 0) + 1);
  }
  return [...counts].map(([author, entries]) => ({ author, entries }));
});

module.exports = routes;
