"use strict";

const { credit } = require("./cards");
const { Refusal } = require("./http");
const { newId, printable } = require("./text");

function issue(tx, order) {
  const { show, email, card, price } = order;
  const tickets = order.names.map((holder, index) => {
    const id = newId();
    const seat = order.seats[index];
    tx.put(`ticket/${id}`, { id, show, email, card, price, holder, seat, state: "valid" });
    return id;
  });
  const paid = { ...order, state: "paid", tickets };
  tx.put(`order/${order.id}`, paid);
  return paid;
}

function validTicket(tx, id) {
  const ticket = tx.get(`ticket/${id}`);
  if (ticket?.state !== "valid") throw new Refusal(404, "There is no such ticket.");
  if (tx.get(`entry/${id}`)) throw new Refusal(409, "The ticket has been used.");
  return ticket;
}

function mount(router, { settings, book, announce }) {
  router.open("PUT", "/tickets/:id/holder", ({ params, body }) => {
    const holder = printable(body.name, settings.orders.nameLength);
    if (!holder) throw new Refusal(400, "Give a name.");
    return book.transact((tx) => {
      tx.put(`ticket/${params.id}`, { ...validTicket(tx, params.id), holder });
      return { holder };
    });
  });

  router.open("POST", "/tickets/:id/refund", async ({ params }) => {
    const refunded = await book.transact((tx) => {
      const ticket = { ...validTicket(tx, params.id), state: "refunded" };
      tx.put(`ticket/${ticket.id}`, ticket);
      if (ticket.card) credit(tx, ticket.card, ticket.price);
      else tx.put(`payout/${ticket.id}`, { email: ticket.email, amount: ticket.price });
      return ticket;
    });
    announce("refunded", refunded);
    return { refunded: refunded.price };
  });
}

module.exports = { issue, mount };
