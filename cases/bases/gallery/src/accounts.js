"use strict";

const { scryptSync, timingSafeEqual } = require("node:crypto");
const { Refusal, fields, json } = require("./http");
const { newId } = require("./storage");

function credentials(req) {
  const { name, password } = fields(req);
  if (typeof name !== "string" || !/^[a-z]{3,20}$/.test(name)) {
    throw new Refusal(400, "A name has 3 to 20 small letters.");
  }
  if (typeof password !== "string" || password.length < 12) {
    throw new Refusal(400, "A password has at least 12 characters.");
  }
  return { name, password };
}

exports.mount = (router, { storage }) => {
  function openSession(res, name) {
    const id = newId();
    storage.record("sessions", id, name);
    json(res, 201, { name }, { "set-cookie": `session=${id}; HttpOnly; Secure; SameSite=Lax` });
  }

  router.add("POST", "/users", (req, res) => {
    const { name, password } = credentials(req);
    if (storage.users.has(name)) throw new Refusal(409, "That name is taken.");
    const salt = newId();
    storage.record("users", name, { salt, hash: scryptSync(password, salt, 32).toString("hex") });
    openSession(res, name);
  });

  router.add("POST", "/sessions", (req, res) => {
    const { name, password } = credentials(req);
    const user = storage.users.get(name);
    const given = scryptSync(password, user?.salt ?? "", 32);
    if (!user || !timingSafeEqual(given, Buffer.from(user.hash, "hex"))) {
      throw new Refusal(401, "The name or the password is wrong.");
    }
    openSession(res, name);
  });
};
