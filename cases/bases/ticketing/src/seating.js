"use strict";

const { Refusal } = require("./http");

// The hall's own system. Asking again for the same order gives the same seats.
function seatPlan(url) {
  return {
    async reserve(order, show, count) {
      const answer = await fetch(`${url}/reservations/${order}`, {
        method: "PUT",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ show, count }),
        signal: AbortSignal.timeout(30_000),
      });
      if (!answer.ok) throw new Refusal(409, "There are not enough seats.");
      return (await answer.json()).seats;
    },
  };
}

function paperPlan() {
  return { reserve: async (order, show, count) => Array.from({ length: count }, (_, n) => `R${n}`) };
}

module.exports = { paperPlan, seatPlan };
