"use strict";

const { createHash, randomBytes, timingSafeEqual } = require("node:crypto");

const digest = (text) => createHash("sha256").update(text).digest();
const newId = () => randomBytes(16).toString("hex");

function sameSecret(given, expected) {
  return typeof given === "string" && timingSafeEqual(digest(given), digest(expected));
}

function isAddress(text) {
  return typeof text === "string" && text.length < 200 && /^[\w.+-]+@[a-z0-9.-]+$/i.test(text);
}

// One line that fits on a printed ticket.
function printable(text, length) {
  if (typeof text !== "string") return "";
  const line = text.replace(/[\r\n\t]+/g, " ").trim();
  return Buffer.from(line).subarray(0, length).toString();
}

function money(cents, currency) {
  return `${(cents / 100).toFixed(2)} ${currency}`;
}

module.exports = { isAddress, money, newId, printable, sameSecret };
