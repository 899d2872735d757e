"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { Refusal } = require("./http");

const NOBODY = Object.freeze({ user: null, invitedTo: null });
const current = new AsyncLocalStorage();

function cookies(req) {
  const pairs = (req.headers.cookie ?? "").split(";").map((pair) => pair.trim().split("="));
  return new Map(pairs);
}

function identify(storage) {
  return (req, res, next) => {
    const jar = cookies(req);
    const user = storage.sessions.get(jar.get("session")) ?? null;
    const invitedTo = storage.passes.get(jar.get("pass")) ?? null;
    return current.run(Object.freeze({ user, invitedTo }), next);
  };
}

const viewer = () => current.getStore() ?? NOBODY;
const owns = (album) => album.owner === viewer().user;
const maySee = (album) => album.public || owns(album) || album.id === viewer().invitedTo;

function signedIn() {
  const { user } = viewer();
  if (user === null) throw new Refusal(401, "Sign in first.");
  return user;
}

module.exports = { identify, maySee, owns, signedIn, viewer };
