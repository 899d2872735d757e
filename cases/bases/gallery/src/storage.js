"use strict";

const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const TABLES = ["users", "sessions", "passes", "albums", "photos"];

const newId = () => randomBytes(16).toString("hex");

class Storage {
  constructor(folder) {
    this.folder = folder;
    this.catalogue = path.join(folder, "catalogue.json");
    fs.mkdirSync(folder, { recursive: true });
    const saved = fs.existsSync(this.catalogue) ? JSON.parse(fs.readFileSync(this.catalogue)) : {};
    for (const table of TABLES) this[table] = new Map(saved[table]);
  }

  record(table, key, value) {
    this[table].set(key, value);
    const all = Object.fromEntries(TABLES.map((name) => [name, [...this[name]]]));
    fs.writeFileSync(`${this.catalogue}.new`, JSON.stringify(all));
    fs.renameSync(`${this.catalogue}.new`, this.catalogue);
  }

  async read(name) {
    try {
      return await fs.promises.readFile(path.join(this.folder, name));
    } catch (error) {
      if (error.code === "ENOENT") return null;
      throw error;
    }
  }

  async write(name, bytes) {
    const target = path.join(this.folder, name);
    const draft = `${target}.${newId()}`;
    await fs.promises.mkdir(path.dirname(target), { recursive: true });
    await fs.promises.writeFile(draft, bytes);
    await fs.promises.rename(draft, target);
  }
}

module.exports = { Storage, newId };
