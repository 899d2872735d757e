const { ticketOf } = require("../threads");
const base64 = require("../vendor/b64-lite");
const { HttpError, Routes } = require("../web");

const routes = new Routes();

routes.on("POST", "/tickets/:id/files", (request) => {
  const ticket = ticketOf(request);
  const content = request.text("content", 80_000);
  if (!base64.isValid(content)) throw new HttpError(400, "content must be base64");
  const bytes = base64.decode(content);
  return { id: request.services.blobs.put(ticket, request.text("name", 100), bytes) };
});

routes.on("GET", "/tickets/:id/files/:file", (request) => {
  const blob = request.services.blobs.get(ticketOf(request), request.params.file);
  if (!blob) throw new HttpError(404, "no such file");
  return { name: blob.name, content: base64.encode(blob.bytes) };
});

module.exports = routes;
