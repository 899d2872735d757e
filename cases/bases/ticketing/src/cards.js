"use strict";

const { Refusal } = require("./http");
const { newId } = require("./text");

const keyOf = (code) => `card/${code}`;
const balanceOf = (tx, code) => tx.get(keyOf(code))?.balance ?? 0;

function setBalance(tx, code, balance) {
  if (balance > 0) tx.put(keyOf(code), { balance });
  else tx.delete(keyOf(code));
}

function charge(tx, code, amount) {
  const balance = balanceOf(tx, code);
  if (balance < amount) throw new Refusal(402, "The gift card does not cover this order.");
  setBalance(tx, code, balance - amount);
}

function credit(tx, code, amount) {
  setBalance(tx, code, balanceOf(tx, code) + amount);
}

function mount(router, { book }) {
  router.staff("POST", "/cards", async ({ body: { value } }) => {
    if (!Number.isInteger(value) || value < 1 || value > 100_000) {
      throw new Refusal(400, "A card's value is from 1 to 100000 cents.");
    }
    const code = newId();
    await book.transact((tx) => credit(tx, code, value));
    return { code };
  });

  router.open("GET", "/cards/:code", ({ params }) => book.peek(keyOf(params.code)) ?? { balance: 0 });
}

module.exports = { charge, credit, mount };
