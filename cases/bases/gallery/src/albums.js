"use strict";

const { Refusal, fields, json } = require("./http");
const { newId } = require("./storage");
const { maySee, owns, signedIn } = require("./viewer");

function albumFor(storage, id, allowed) {
  const album = storage.albums.get(id);
  if (!album || !allowed(album)) throw new Refusal(404, "There is no such album.");
  return album;
}

function mount(router, { storage }) {
  router.add("POST", "/albums", (req, res) => {
    const given = fields(req);
    const title = typeof given.title === "string" ? given.title.slice(0, 80) : "Untitled";
    const album = { id: newId(), owner: signedIn(), title, public: given.public === true };
    storage.record("albums", album.id, album);
    json(res, 201, album);
  });

  router.add("GET", "/albums/:id", (req, res) => {
    const album = albumFor(storage, req.params.id, maySee);
    const photos = [...storage.photos.values()].filter((photo) => photo.album === album.id);
    json(res, 200, { ...album, photos: photos.map((photo) => photo.id) });
  });

  router.add("POST", "/albums/:id/passes", (req, res) => {
    const album = albumFor(storage, req.params.id, owns);
    const pass = newId();
    storage.record("passes", pass, album.id);
    json(res, 201, { link: `/join/${pass}` });
  });

  router.add("GET", "/join/:pass", (req, res) => {
    const { pass } = req.params;
    const album = storage.passes.get(pass);
    if (!album) throw new Refusal(404, "There is no such pass.");
    json(res, 200, { album }, { "set-cookie": `pass=${pass}; Path=/; HttpOnly; Secure` });
  });
}

module.exports = { albumFor, mount };
