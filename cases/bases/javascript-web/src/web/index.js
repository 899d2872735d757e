// The small web layer that our services share.
const { HttpError, Request } = require("./messages");

function match(route, request) {
  const wanted = route.template.split("/");
  const given = request.path.split("/");
  if (route.method !== request.method || wanted.length !== given.length) return null;
  const params = {};
  for (const [index, part] of wanted.entries()) {
    if (part.startsWith(":")) params[part.slice(1)] = given[index];
    else if (part !== given[index]) return null;
  }
  return params;
}

class Routes {
  list = [];

  constructor(defaults = {}) {
    this.defaults = defaults;
  }

  on(method, template, handler, options = {}) {
    this.list.push({ method, template, handler, options: { ...this.defaults, ...options } });
  }
}

// Middleware is listed outermost first, and runs once the route is known.
class App {
  constructor(services, groups, middleware = []) {
    this.services = services;
    this.routes = groups.flatMap((group) => group.list);
    this.chain = middleware.reduceRight(
      (proceed, layer) => (request) => layer(request, proceed),
      (request) => request.route.handler(request),
    );
  }

  async call(method, target, body, headers) {
    const request = new Request(method, target, body, headers);
    request.services = this.services;
    try {
      request.route = this.routes.find((route) => match(route, request));
      if (!request.route) throw new HttpError(404, "no such page");
      request.params = match(request.route, request);
      return { status: 200, text: JSON.stringify((await this.chain(request)) ?? null) };
    } catch (error) {
      if (!(error instanceof HttpError)) throw error;
      return { status: error.status, text: JSON.stringify({ error: error.message }) };
    }
  }
}

module.exports = { App, HttpError, Routes };
