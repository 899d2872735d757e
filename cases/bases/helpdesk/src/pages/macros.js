const { ticketOf } = require("../threads");
const { HttpError, Routes } = require("../web");

const routes = new Routes({ agents: true });

routes.on("PUT", "/macros/:name", (request) => {
  request.services.journal.append({
    kind: "macro",
    name: request.params.name,
    text: request.text("text"),
    note: request.flag("note"),
  });
});

routes.on("POST", "/tickets/:id/macros/:name", (request) => {
  const { journal } = request.services;
  const ticket = ticketOf(request);
  const macro = journal.read("macro").findLast(({ name }) => name === request.params.name);
  if (!macro) throw new HttpError(404, "no such macro");
  const { text, note } = macro;
  journal.append({
    kind: "entry",
    ticket: ticket.id,
    author: request.user,
    text: text.replaceAll("{requester}", () => ticket.requester),
    internal: note,
  });
});

module.exports = routes;
