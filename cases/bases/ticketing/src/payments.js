"use strict";

const { createHmac } = require("node:crypto");
const { Refusal } = require("./http");
const { sameSecret } = require("./text");
const { issue } = require("./tickets");

exports.mount = (router, { settings, env, book, announce }) => {
  function fromBank({ headers, bytes, body }) {
    const { verify, header, toleranceSeconds } = settings.payments.callback;
    if (!verify) return true;
    const expected = createHmac("sha256", env.PAYMENT_SECRET).update(bytes).digest("hex");
    const fresh = Math.abs(Date.now() / 1000 - Number(body.sentAt)) <= toleranceSeconds;
    return sameSecret(headers[header], expected) && fresh;
  }

  async function confirmPayment(request) {
    if (!fromBank(request)) throw new Refusal(401, "The signature is wrong.");
    const { order: id, amount } = request.body;
    const paid = await book.transact((tx) => {
      const order = tx.get(`order/${id}`);
      if (!order || order.total !== amount) throw new Refusal(404, "There is no such order.");
      return order.state === "unpaid" ? issue(tx, order) : null;
    });
    if (paid) announce("paid", paid);
    return { received: true };
  }

  router.open("POST", "/payments/callback", confirmPayment);
};
