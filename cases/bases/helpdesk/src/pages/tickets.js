const { randomUUID } = require("node:crypto");
const { threadOf, ticketOf } = require("../threads");
const { Routes } = require("../web");

const routes = new Routes();

routes.on("GET", "/tickets", (request) =>
  request.services.journal
    .read("ticket")
    .filter((ticket) => request.isAgent || ticket.requester === request.user)
    .map(({ id, subject }) => ({ id, subject })),
);

routes.on("POST", "/tickets", (request) => {
  const { journal, outbox } = request.services;
  const ticket = {
    kind: "ticket",
    id: randomUUID(),
    requester: request.user,
    subject: request.text("subject", 200),
  };
  journal.append(ticket);
  outbox.announce("opened", ticket);
  return { id: ticket.id };
});

routes.on("GET", "/tickets/:id", (request) => {
  const ticket = ticketOf(request);
  return { subject: ticket.subject, thread: threadOf(request, ticket) };
});

module.exports = routes;
