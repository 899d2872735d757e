"use strict";

const { decode, encode, render } = require("./picture");

class Renditions {
  constructor(settings, storage) {
    this.settings = settings;
    this.storage = storage;
  }

  recipe(size) {
    const { sizes, limits, tags } = this.settings;
    if (!Object.hasOwn(sizes, size)) return null;
    const recipe = { tags, ownerOnly: false, ...sizes[size] };
    for (const [name, most] of Object.entries(limits)) recipe[name] = Math.min(recipe[name], most);
    return recipe;
  }

  async get(photo, recipe) {
    const name = `renditions/${this.settings.revision}/${photo.id}-${recipe.width}q${recipe.quality}`;
    const kept = await this.storage.read(name);
    if (kept) return kept;
    const bytes = encode(render(decode(await this.storage.read(photo.file)), recipe));
    await this.storage.write(name, bytes);
    return bytes;
  }
}

module.exports = { Renditions };
