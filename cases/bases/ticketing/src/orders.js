"use strict";

const { charge } = require("./cards");
const { Refusal } = require("./http");
const { isAddress, newId, printable } = require("./text");
const { issue } = require("./tickets");

exports.mount = (router, { settings, book, seating, announce }) => {
  function draft({ show, email, holders, card = null }) {
    const { maxTickets, nameLength } = settings.orders;
    if (typeof show !== "string" || !Object.hasOwn(settings.shows, show)) {
      throw new Refusal(404, "There is no such show.");
    }
    if (!isAddress(email)) throw new Refusal(400, "Give an email address.");
    if (!Array.isArray(holders) || holders.length < 1 || holders.length > maxTickets) {
      throw new Refusal(400, `Name 1 to ${maxTickets} holders.`);
    }
    if (card !== null && (typeof card !== "string" || !/^[0-9a-f]{32}$/.test(card))) {
      throw new Refusal(400, "That is not a gift card's code.");
    }
    const names = holders.map((name) => printable(name, nameLength));
    if (names.includes("")) throw new Refusal(400, "Every holder needs a name.");
    const { price } = settings.shows[show];
    return { id: newId(), show, email, card, names, price, total: price * names.length };
  }

  async function placeOrder({ body }) {
    const wanted = draft(body);
    const order = await book.transact(async (tx) => {
      if (wanted.card) charge(tx, wanted.card, wanted.total);
      const seats = await seating.reserve(wanted.id, wanted.show, wanted.names.length);
      const placed = { ...wanted, seats, state: "unpaid", tickets: [] };
      tx.put(`order/${placed.id}`, placed);
      return wanted.card ? issue(tx, placed) : placed;
    });
    if (order.state === "paid") {
      announce("paid", order);
      return order;
    }
    const { checkoutUrl, descriptor } = settings.payments;
    const query = new URLSearchParams({ order: order.id, amount: order.total, descriptor });
    return { ...order, payAt: checkoutUrl && `${checkoutUrl}?${query}` };
  }

  router.open("GET", "/shows", () => settings.shows);
  router.open("POST", "/orders", placeOrder);
  router.open("GET", "/orders/:id", ({ params }) => {
    const order = book.peek(`order/${params.id}`);
    if (!order) throw new Refusal(404, "There is no such order.");
    return order;
  });
};
