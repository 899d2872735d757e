"use strict";

const { sameSecret } = require("./text");

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

function fields(bytes) {
  try {
    return bytes.length > 0 ? { ...JSON.parse(bytes) } : {};
  } catch {
    throw new Refusal(400, "The body is not JSON.");
  }
}

class Router {
  #routes = [];

  constructor(maxBodyBytes, staffKey) {
    this.maxBodyBytes = maxBodyBytes;
    this.staffKey = staffKey;
  }

  open(method, template, action) {
    const pattern = new RegExp(`^${template.replace(/:(\w+)/g, "(?<$1>[0-9a-f]+)")}$`);
    this.#routes.push({ method, pattern, action });
  }

  staff(method, template, action) {
    this.open(method, template, (request) => {
      if (!sameSecret(request.headers["x-staff-key"], this.staffKey)) {
        throw new Refusal(403, "This is for staff.");
      }
      return action(request);
    });
  }

  async #bytes(req) {
    const chunks = [];
    let length = 0;
    for await (const chunk of req) {
      length += chunk.length;
      if (length > this.maxBodyBytes) throw new Refusal(413, "The body is too large.");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  async handle(req, path) {
    for (const { method, pattern, action } of this.#routes) {
      const match = method === req.method && pattern.exec(path);
      if (!match) continue;
      const bytes = await this.#bytes(req);
      return action({ params: match.groups, headers: req.headers, bytes, body: fields(bytes) });
    }
    throw new Refusal(404, "There is no such page.");
  }
}

async function reply(res, answer) {
  const [status, value] = await answer.then(
    (result) => [200, result],
    (error) => {
      if (error instanceof Refusal) return [error.status, { error: error.message }];
      console.error(error);
      return [500, { error: "Something went wrong." }];
    },
  );
  res.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  res.end(JSON.stringify(value));
}

module.exports = { Refusal, Router, reply };
