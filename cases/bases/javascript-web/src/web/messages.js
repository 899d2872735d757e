class HttpError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

class Request {
  constructor(method, target, body, headers = {}) {
    const [path, query] = target.split("?");
    this.method = method.toUpperCase();
    this.path = path;
    this.query = new URLSearchParams(query);
    this.body = body ?? {};
    this.headers = headers;
  }

  text(name, limit = 10_000) {
    const value = this.body[name];
    if (typeof value !== "string" || value.length > limit) {
      throw new HttpError(400, `${name} must be text of at most ${limit} characters`);
    }
    return value;
  }

  flag(name) {
    const value = this.body[name] ?? false;
    if (typeof value !== "boolean") throw new HttpError(400, `${name} must be true or false`);
    return value;
  }
}

module.exports = { HttpError, Request };
