const fs = require("node:fs");
const { Blobs } = require("./blobs");
const { Journal } = require("./journal");
const { Outbox } = require("./outbox");
const { enter, permit } = require("./tenancy");
const { App } = require("./web");
const { serve } = require("./web/server");

const PAGES = ["tickets", "replies", "macros", "mail", "attachments", "reports"];

async function post(address, payload) {
  const reply = await fetch(address, { method: "POST", body: JSON.stringify(payload) });
  if (!reply.ok) throw new Error(`the hook answered ${reply.status}`);
}

function createApp(folder, tenants, transport = post) {
  const services = {
    tenants,
    journal: new Journal(folder),
    blobs: new Blobs(),
    outbox: new Outbox(transport),
  };
  const groups = PAGES.map((name) => require(`./pages/${name}`));
  return new App(services, groups, [enter, permit]);
}

module.exports = { createApp };

if (require.main === module) {
  const folder = process.argv[2];
  serve(createApp(folder, JSON.parse(fs.readFileSync(`${folder}/tenants.json`))), 8340);
}
