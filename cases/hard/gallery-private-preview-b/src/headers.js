"use strict";

// Defaults for every answer. A route may state its own.
function responseHeaders({ origins }) {
  return (req, res, next) => {
    if (origins.includes(req.headers.origin)) {
      res.setHeader("access-control-allow-origin", req.headers.origin);
      res.setHeader("vary", "origin");
    }
    if (req.method !== "GET") {
      res.setHeader("cache-control", "no-store");
    }
    return next();
  };
}

module.exports = { responseHeaders };
