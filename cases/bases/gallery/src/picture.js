"use strict";

// A picture is one line of JSON with its width and tags, followed by its samples.
const MEDIA_TYPE = "image/x-gallery";

function decode(bytes) {
  const end = bytes.indexOf("\n");
  if (end < 0) return null;
  try {
    const { width, tags } = JSON.parse(bytes.subarray(0, end));
    if (!Number.isInteger(width) || width < 1) return null;
    return { width, tags: { ...tags }, samples: bytes.subarray(end + 1) };
  } catch {
    return null;
  }
}

function encode({ width, tags, samples }) {
  return Buffer.concat([Buffer.from(`${JSON.stringify({ width, tags })}\n`), samples]);
}

function render(picture, { width, quality, tags }) {
  const step = Math.ceil(picture.width / width);
  const grain = quality < 50 ? 0xfc : 0xff;
  return {
    width: Math.ceil(picture.width / step),
    tags: Object.fromEntries(Object.entries(picture.tags).filter(([tag]) => tags.includes(tag))),
    samples: picture.samples.filter((_, index) => index % step === 0).map((each) => each & grain),
  };
}

module.exports = { MEDIA_TYPE, decode, encode, render };
