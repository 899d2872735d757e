"use strict";

const conveyor = require("./vendor/conveyor");
const { Refusal, fields, json } = require("./http");
const { newId } = require("./storage");
const { maySee, owns, signedIn } = require("./viewer");

exports.mount = (router, { settings, storage, renditions }) => {
  const { width, maxPhotos, maxWaiting } = settings.downloads;
  const line = conveyor({ width });
  const orders = new Map();

  function select(ids, allowed) {
    const photos = ids.map((id) => storage.photos.get(id));
    return photos.filter((photo) => photo && allowed(storage.albums.get(photo.album)));
  }

  const entry = (photo, bytes) => ({ id: photo.id, bytes: bytes.toString("base64") });

  async function contactSheet(ids) {
    const recipe = renditions.recipe("thumb");
    const thumb = async (photo) => entry(photo, await renditions.get(photo, recipe));
    return Promise.all(select(ids, maySee).map(thumb));
  }

  async function* originals(ids) {
    for (const photo of select(ids, owns)) yield entry(photo, await storage.read(photo.file));
  }

  const kinds = new Map([
    ["sheet", contactSheet],
    ["originals", originals],
  ]);

  function startDownload(req, res) {
    const user = signedIn();
    const { kind, photos } = fields(req);
    const build = kinds.get(kind);
    if (!build || !Array.isArray(photos) || photos.length > maxPhotos) {
      throw new Refusal(400, `Name a kind and at most ${maxPhotos} photos.`);
    }
    if (line.size() >= maxWaiting) throw new Refusal(503, "Try again in a minute.");
    const order = { id: newId(), user, state: "waiting", entries: [] };
    orders.set(order.id, order);
    line.add(() => build(photos)).then(
      (entries) => Object.assign(order, { state: "ready", entries }),
      () => Object.assign(order, { state: "failed" }),
    );
    json(res, 202, { id: order.id });
  }

  function fetchDownload(req, res) {
    const order = orders.get(req.params.id);
    if (order?.user !== signedIn()) throw new Refusal(404, "There is no such download.");
    if (order.state !== "waiting") orders.delete(order.id);
    json(res, 200, order);
  }

  router.add("POST", "/downloads", startDownload);
  router.add("GET", "/downloads/:id", fetchDownload);
};
