const { createServer } = require("node:http");

const BODY_LIMIT = 1 << 20;

async function read(incoming) {
  const chunks = [];
  let size = 0;
  for await (const chunk of incoming) {
    size += chunk.length;
    if (size > BODY_LIMIT) throw new RangeError("the body is too large");
    chunks.push(chunk);
  }
  return size ? JSON.parse(Buffer.concat(chunks)) : {};
}

exports.serve = (app, port) =>
  createServer(async (incoming, outgoing) => {
    let answer;
    try {
      const body = await read(incoming);
      answer = await app.call(incoming.method, incoming.url, body, incoming.headers);
    } catch {
      answer = { status: 500, text: "null" };
    }
    outgoing.writeHead(answer.status, { "content-type": "application/json" }).end(answer.text);
  }).listen(port, "127.0.0.1");
