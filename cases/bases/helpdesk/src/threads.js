const { HttpError } = require("./web");

exports.ticketOf = (request, id = request.params.id) => {
  const ticket = request.services.journal.read("ticket").find((one) => one.id === id);
  if (!ticket || !(request.isAgent || ticket.requester === request.user)) {
    throw new HttpError(404, "no such ticket");
  }
  return ticket;
};

exports.threadOf = (request, ticket) =>
  request.services.journal
    .read("entry")
    .filter((entry) => entry.ticket === ticket.id)
    .filter((entry) => request.isAgent || !entry.internal)
    .map(({ author, text, at }) => ({ author, text, at }));
