const { ticketOf } = require("../threads");
const { HttpError, Routes } = require("../web");

const routes = new Routes();
const REFERENCE = /\[([0-9a-f-]{36})\]/;
const NOTE = /^#note\s+/;

// The gateway posts each mail here in the name of its verified sender.
routes.on("POST", "/mail", (request) => {
  const reference = REFERENCE.exec(request.text("subject", 300));
  if (!reference) throw new HttpError(400, "the subject names no ticket");
  const ticket = ticketOf(request, reference[1]);
  const [text] = request.text("text").split("\n-- \n");
  const note = request.isAgent && NOTE.test(text);
  request.services.journal.append({
    kind: "entry",
    ticket: ticket.id,
    author: request.user,
    text: text.replace(NOTE, ""),
    internal: note,
  });
});

module.exports = routes;
