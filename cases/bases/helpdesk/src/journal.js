const fs = require("node:fs");
const path = require("node:path");
const { FORMAT, upgrade } = require("./formats");
const { tenant } = require("./tenancy");

class Journal {
  constructor(folder) {
    this.folder = folder;
    fs.mkdirSync(folder, { recursive: true });
  }

  get file() {
    return path.join(this.folder, `${tenant().id}.jsonl`);
  }

  append(record) {
    const stamped = { ...record, at: Date.now(), format: FORMAT };
    fs.appendFileSync(this.file, `${JSON.stringify(stamped)}\n`);
  }

  read(kind) {
    if (!fs.existsSync(this.file)) return [];
    return fs
      .readFileSync(this.file, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => upgrade(JSON.parse(line)))
      .filter((record) => record.kind === kind);
  }
}

module.exports = { Journal };
