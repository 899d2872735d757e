"use strict";

const { albumFor } = require("./albums");
const { Refusal, json, send } = require("./http");
const { MEDIA_TYPE, decode } = require("./picture");
const { newId } = require("./storage");
const { maySee, owns } = require("./viewer");

exports.mount = (router, { settings, storage, renditions }) => {
  async function upload(req, res) {
    const album = albumFor(storage, req.params.id, owns);
    if (!decode(req.body)) throw new Refusal(415, "That is not a picture.");
    const id = newId();
    const photo = { id, album: album.id, file: `originals/${id}` };
    await storage.write(photo.file, req.body);
    storage.record("photos", id, photo);
    json(res, 201, { id });
  }

  async function preview(req, res) {
    const photo = storage.photos.get(req.params.id);
    const recipe = renditions.recipe(req.params.size);
    if (!photo || !recipe) throw new Refusal(404, "There is no such preview.");
    const album = albumFor(storage, photo.album, recipe.ownerOnly ? owns : maySee);
    const audience = album.public && !recipe.ownerOnly ? "public" : "private";
    const headers = {
      "content-type": MEDIA_TYPE,
      "cache-control": `${audience}, max-age=${settings.http.browserSeconds}`,
    };
    send(res, 200, headers, await renditions.get(photo, recipe));
  }

  router.add("POST", "/albums/:id/photos", upload);
  router.add("GET", "/previews/:id/:size", preview);
};
