"use strict";

const isTable = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function merge(result, layer) {
  for (const [key, value] of Object.entries(layer)) {
    result[key] = isTable(value) && isTable(result[key]) ? merge(result[key], value) : value;
  }
  return result;
}

function resolve(profile) {
  const { extends: parents = [], ...own } = require(`../config/${profile}.json`);
  return [...parents.map(resolve), own].reduce(merge, {});
}

const loadSettings = (profile) => Object.freeze(resolve(profile));

module.exports = { loadSettings };
