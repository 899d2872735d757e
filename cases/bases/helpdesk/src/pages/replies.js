const { ticketOf } = require("../threads");
const { Routes } = require("../web");

const routes = new Routes();

routes.on("POST", "/tickets/:id/replies", (request) => {
  const ticket = ticketOf(request);
  const note = request.isAgent && request.flag("note");
  request.services.journal.append({
    kind: "entry",
    ticket: ticket.id,
    author: request.user,
    text: request.text("text"),
    internal: note,
  });
  if (!note) request.services.outbox.announce("answered", ticket);
});

module.exports = routes;
