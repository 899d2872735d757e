"use strict";

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function send(res, status, headers, body) {
  res.writeHead(status, {
    "x-content-type-options": "nosniff",
    "content-length": body.length,
    ...headers,
  });
  res.end(body);
}

function json(res, status, value, headers = {}) {
  const usual = { "content-type": "application/json", "cache-control": "no-store" };
  send(res, status, { ...usual, ...headers }, Buffer.from(JSON.stringify(value)));
}

function fields(req) {
  try {
    return { ...JSON.parse(req.body) };
  } catch {
    throw new Refusal(400, "The body is not JSON.");
  }
}

function chain(steps) {
  return async (req, res) => {
    const run = (index) => steps[index](req, res, () => run(index + 1));
    try {
      await run(0);
    } catch (error) {
      if (error instanceof Refusal) return json(res, error.status, { error: error.message });
      console.error(error);
      json(res, 500, { error: "Something went wrong." });
    }
  };
}

class Router {
  #routes = [];

  constructor(maxBodyBytes) {
    this.maxBodyBytes = maxBodyBytes;
  }

  add(method, template, action) {
    const pattern = new RegExp(`^${template.replace(/:(\w+)/g, "(?<$1>[\\w-]+)")}$`);
    this.#routes.push({ method, pattern, action });
  }

  async #body(req) {
    const chunks = [];
    let length = 0;
    for await (const chunk of req) {
      length += chunk.length;
      if (length > this.maxBodyBytes) throw new Refusal(413, "The body is too large.");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  handler() {
    return async (req, res) => {
      const [pathname] = req.url.split("?");
      for (const { method, pattern, action } of this.#routes) {
        const match = method === req.method && pattern.exec(pathname);
        if (!match) continue;
        req.params = match.groups ?? {};
        req.body = await this.#body(req);
        return action(req, res);
      }
      throw new Refusal(404, "There is no such page.");
    };
  }
}

module.exports = { Refusal, Router, chain, fields, json, send };
