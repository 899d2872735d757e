const { randomUUID } = require("node:crypto");
const { tenant } = require("./tenancy");

class Blobs {
  #kept = new Map();

  put(ticket, name, bytes) {
    const id = randomUUID();
    this.#kept.set(`${tenant().id}/${ticket.id}/${id}`, { name, bytes: bytes.slice() });
    return id;
  }

  get(ticket, id) {
    return this.#kept.get(`${tenant().id}/${ticket.id}/${id}`);
  }
}

module.exports = { Blobs };
