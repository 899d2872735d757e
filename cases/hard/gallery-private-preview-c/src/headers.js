"use strict";

const { viewer } = require("./viewer");

// Defaults for every answer. A route may state its own.
function responseHeaders({ origins, browserSeconds }) {
  return (req, res, next) => {
    if (origins.includes(req.headers.origin)) {
      res.setHeader("access-control-allow-origin", req.headers.origin);
      res.setHeader("vary", "origin");
    }
    if (viewer().user !== null) {
      res.setHeader("cache-control", `private, max-age=${browserSeconds}`);
    }
    return next();
  };
}

module.exports = { responseHeaders };
