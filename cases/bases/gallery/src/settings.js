"use strict";

const fs = require("node:fs");
const path = require("node:path");

const FOLDER = path.join(__dirname, "..", "config");

const isTable = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const read = (name) => JSON.parse(fs.readFileSync(path.join(FOLDER, `${name}.json`), "utf8"));

function overlay(lower, upper) {
  const result = { ...lower };
  for (const [key, value] of Object.entries(upper)) {
    result[key] = isTable(value) && isTable(lower[key]) ? overlay(lower[key], value) : value;
  }
  return result;
}

function loadSettings(profile) {
  return profile ? overlay(read("default"), read(profile)) : read("default");
}

module.exports = { loadSettings };
