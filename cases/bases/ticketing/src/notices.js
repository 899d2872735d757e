"use strict";

const { money } = require("./text");

const SHOP = "https://tickets.theatre.example";

function link(path, query) {
  const pairs = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return `${SHOP}${path}?${pairs.join("&")}`;
}

exports.mount = (router, { settings, events }) => {
  const outbox = [];
  const titleOf = (show) => settings.shows[show].title;
  const queue = (to, subject, lines) => outbox.push({ to, subject, text: lines.join("\n") });

  events.on("paid", (order) => {
    queue(order.email, `Your tickets for ${titleOf(order.show)}`, [
      ...order.names.map((name, index) => `${name}, seat ${order.seats[index]}`),
      `You paid ${money(order.total, settings.currency)}.`,
      `Print them at ${link("/print", { order: order.id })}`,
    ]);
  });

  events.on("refunded", ({ email, show, price, card, holder }) => {
    queue(email, `Your refund for ${titleOf(show)}`, [
      `We have returned ${money(price, settings.currency)} to your ${card ? "gift card" : "bank"}.`,
      `Book another night at ${link("/book", { show, email, holder })}`,
    ]);
  });

  // The mail relay collects these once a minute.
  router.staff("POST", "/outbox/collect", () => outbox.splice(0));
};
