"use strict";

const http = require("node:http");
const larder = require("./vendor/larder");
const accounts = require("./accounts");
const albums = require("./albums");
const downloads = require("./downloads");
const photos = require("./photos");
const { responseHeaders } = require("./headers");
const { Router, chain, json } = require("./http");
const { MEDIA_TYPE } = require("./picture");
const { Renditions } = require("./renditions");
const { loadSettings } = require("./settings");
const { Storage } = require("./storage");
const { identify } = require("./viewer");

function createServer({ profile, data }) {
  const settings = loadSettings(profile);
  const storage = new Storage(data);
  const app = { settings, storage, renditions: new Renditions(settings.renditions, storage) };

  const router = new Router(settings.http.maxBodyBytes);
  router.add("GET", "/health", (req, res) => json(res, 200, { ok: true }));
  for (const part of [accounts, albums, photos, downloads]) part.mount(router, app);

  const previews = larder({
    ...settings.memory,
    prefix: "/previews/",
    headers: { "content-type": MEDIA_TYPE },
  });
  const steps = [identify(storage), responseHeaders(settings.http), previews, router.handler()];
  return http.createServer(chain(steps));
}

if (require.main === module) {
  const { GALLERY_PROFILE: profile, GALLERY_DATA: data, PORT = 8080 } = process.env;
  createServer({ profile, data }).listen(Number(PORT));
}

module.exports = { createServer };
