const { tenant } = require("./tenancy");
const { Turnstile } = require("./vendor/turnstile");

const CONNECTIONS = 2;

class Outbox {
  constructor(transport) {
    this.transport = transport;
    this.turnstile = new Turnstile(CONNECTIONS);
  }

  announce(event, ticket) {
    const payload = { event, ticket: ticket.id, subject: ticket.subject };
    const { hook } = tenant();
    if (!hook) return;
    this.turnstile.add(() => this.transport(hook, payload), {
      retries: 1,
      fallback: (error) => this.report(payload, error),
    });
  }

  async report(payload, error) {
    const { alerts } = tenant();
    if (alerts) await this.transport(alerts, { undelivered: payload, reason: error.message });
  }
}

module.exports = { Outbox };
