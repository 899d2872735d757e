"use strict";

const { Refusal } = require("./http");

exports.mount = (router, { book, events }) => {
  // The scanners download this list, so that they can work while the foyer's network is down.
  const expected = new Map();

  events.on("paid", ({ tickets, show, seats }) => {
    tickets.forEach((id, index) => expected.set(id, { show, seat: seats[index] }));
  });
  events.on("refunded", ({ id }) => expected.delete(id));

  function admit({ body: { ticket, show } }) {
    return book.transact((tx) => {
      const place = expected.get(ticket);
      if (!place || place.show !== show) throw new Refusal(403, "The ticket is not for tonight.");
      if (tx.get(`entry/${ticket}`)) throw new Refusal(409, "The ticket has been used.");
      tx.put(`entry/${ticket}`, { at: Date.now() });
      return { admitted: true, seat: place.seat };
    });
  }

  router.staff("GET", "/door/list", () => Object.fromEntries(expected));
  router.staff("POST", "/door/scan", admit);
};
